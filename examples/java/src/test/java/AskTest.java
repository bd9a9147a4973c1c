import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Objects;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Run with: npx tokentape serve --port 0 --speed max -- mvn test */
class AskTest {
  private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private String scope;
  private OpenAIClient client;

  /** Each test has a scope of its own, so tests can run side by side. */
  @BeforeEach
  void openScope() throws Exception {
    String server = Objects.requireNonNull(System.getenv("TOKENTAPE_URL"), "TOKENTAPE_URL is not set");
    JsonNode opened = control(server, "POST", "scopes", "{}");
    scope = opened.get("url").asText();
    String baseUrl = opened.at("/baseURLs/openai/default").asText();
    client = OpenAIOkHttpClient.builder().baseUrl(baseUrl).apiKey("test").build();
  }

  /** The verdict fails the test for a miss, an unused step or a fault that never struck. */
  @AfterEach
  void closeScope() throws Exception {
    client.close();
    JsonNode verdict = control(scope, "DELETE", "scope", "");
    assertTrue(verdict.get("ok").asBoolean(), verdict.get("problems").toString());
  }

  @Test
  void retriesAfterARateLimit() throws Exception {
    control(scope, "POST", "rules", """
        {"script": ["Chest pain.", "Rest helps."]}""");
    control(scope, "POST", "faults", """
        {"fault": {"type": "status", "status": 429, "retryAfterMs": 10}}""");

    assertEquals("Chest pain.", ask("What is angina?"));
    assertEquals("Rest helps.", ask("What helps?"));
    JsonNode log = control(scope, "GET", "requests", "");
    assertEquals(3, log.size());
    assertEquals(429, log.at("/0/status").asInt());
  }

  /** The code under test. */
  private String ask(String question) {
    var request = ChatCompletionCreateParams.builder().model("gpt-4o").addUserMessage(question).build();
    try (var response = client.chat().completions().createStreaming(request)) {
      return response.stream()
          .flatMap(chunk -> chunk.choices().stream())
          .flatMap(choice -> choice.delta().content().stream())
          .collect(Collectors.joining());
    }
  }

  private static JsonNode control(String scope, String method, String path, String json) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(scope + "/_tokentape/" + path))
        .method(method, HttpRequest.BodyPublishers.ofString(json))
        .build();
    var response = HTTP.send(request, HttpResponse.BodyHandlers.ofString(UTF_8));
    assertTrue(response.statusCode() < 300, response.body());
    return new ObjectMapper().readTree(response.body());
  }
}
