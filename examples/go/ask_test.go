// Run with: npx tokentape serve --port 0 --speed max -- go test -count=1
package ask

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// ask is the code under test.
func ask(client openai.Client, question string) (string, error) {
	stream := client.Chat.Completions.NewStreaming(context.Background(), openai.ChatCompletionNewParams{
		Model:    "gpt-4o",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(question)},
	})
	defer stream.Close()
	answer := ""
	for stream.Next() {
		for _, choice := range stream.Current().Choices {
			answer += choice.Delta.Content
		}
	}
	return answer, stream.Err()
}

func TestRetriesAfterARateLimit(t *testing.T) {
	scope, client := openScope(t)
	control[any](t, scope, "POST", "rules", `{"script": ["Chest pain.", "Rest helps."]}`)
	control[any](t, scope, "POST", "faults", `{"fault": {"type": "status", "status": 429, "retryAfterMs": 10}}`)

	for _, want := range []string{"Chest pain.", "Rest helps."} {
		if got, err := ask(client, "Tell me about angina."); got != want || err != nil {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	}
	if log := control[[]struct{ Status int }](t, scope, "GET", "requests", ""); len(log) != 3 || log[0].Status != 429 {
		t.Errorf("got the requests %v, want a 429 and two more", log)
	}
}

// openScope gives a test a scope of its own, so tests can run side by side.
// Its verdict fails the test for a miss, an unused step or a fault that never struck.
func openScope(t *testing.T) (string, openai.Client) {
	scope := control[struct {
		URL      string
		BaseURLs map[string]map[string]string
	}](t, os.Getenv("TOKENTAPE_URL"), "POST", "scopes", "{}")
	t.Cleanup(func() {
		for _, problem := range control[struct{ Problems []string }](t, scope.URL, "DELETE", "scope", "").Problems {
			t.Error(problem)
		}
	})
	return scope.URL, openai.NewClient(option.WithBaseURL(scope.BaseURLs["openai"]["default"]), option.WithAPIKey("test"))
}

func control[Result any](t *testing.T, scope, method, path, body string) (result Result) {
	t.Helper()
	request, _ := http.NewRequest(method, scope+"/_tokentape/"+path, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatalf("is TOKENTAPE_URL set? %v", err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode >= 300 || len(text) > 0 && json.Unmarshal(text, &result) != nil {
		t.Fatalf("%s %s: %s", method, path, text)
	}
	return result
}
