import { expect, test } from "vitest";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, post, tapeFor } from "../support/http.js";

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

test.for([
  ["/anthropic/messages", { provider: "anthropic", path: "/messages" }],
  ["/openai/v1/chat/completions?api-version=2024-10-21", { query: { "api-version": "2024-10-21" } }],
  ["/gemini/v1/projects/p/x", { provider: "gemini", path: "/v1/projects/p/x" }],
] as const)("a cassette recorded at %s keeps its answer", async ([asked, place]) => {
  const cassettes = scratchFolder();
  const cassette = cassetteOf({ n: 1 }, "Recorded");
  writeFile(cassettes, "old.json", { ...cassette, request: { ...cassette.request, ...place } });
  const tape = await tapeFor({ cassettes, strict: true });
  expect(await answerOf(post(tape.url + asked, { n: 1 }))).toBe("Recorded");
});

test("an ordinary OpenAI cassette does not keep Azure's client from Azure", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "old.json", cassetteOf({ n: 1 }, "Recorded"));
  const tape = await tapeFor({ cassettes });
  await post(`${tape.url}/openai/v1/chat/completions?api-version=2024-10-21`, {});
  expect(tape.requests[0].provider).toBe("azure");
});
