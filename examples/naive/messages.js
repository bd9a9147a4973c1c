import Anthropic from "@anthropic-ai/sdk";

export async function ask(baseURL, question) {
  const client = new Anthropic({ baseURL, apiKey: "test", logLevel: "off" });
  const stream = await client.messages.create({
    model: "claude-test",
    max_tokens: 1024,
    messages: [{ role: "user", content: question }],
    stream: true,
  });
  let answer = "";
  for await (const event of stream) {
    if (event.type === "content_block_delta" && event.delta.type === "text_delta") answer += event.delta.text;
  }
  return answer;
}
