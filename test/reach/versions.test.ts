import { expect, test } from "vitest";
import { post, tapeFor } from "../support/http.js";

test.for([
  ["/anthropic/messages", "/v1/messages"],
  ["/anthropic/messages/count_tokens?beta=true", "/v1/messages/count_tokens"],
  ["/gemini/models/gemini-2.5-flash:generateContent", "/v1beta/models/gemini-2.5-flash:generateContent"],
  ["/gemini/v1/models/gemini-2.5-flash:generateContent", "/v1/models/gemini-2.5-flash:generateContent"],
  ["/anthropic/api/other", "/api/other"],
  ["/openai/chat/completions", "/chat/completions"],
  ["/ollama/api/chat", "/api/chat"],
])("%s is the provider's %s", async ([asked, path]) => {
  const tape = await tapeFor();
  await post(tape.url + asked, {});
  expect(tape.requests[0].request.path).toBe(path);
});
