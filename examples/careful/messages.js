import Anthropic from "@anthropic-ai/sdk";

export async function ask(baseURL, question) {
  const client = new Anthropic({ baseURL, apiKey: "test", logLevel: "off" });
  // This helper throws on a stream that stops early, but not on an answer that does.
  const message = await client.messages
    .stream({ model: "claude-test", max_tokens: 1024, messages: [{ role: "user", content: question }] })
    .finalMessage();
  if (message.stop_reason !== "end_turn") throw new Error(`The answer is incomplete: ${message.stop_reason}`);
  return message.content.map((block) => block.text ?? "").join("");
}
