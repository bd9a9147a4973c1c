import OpenAI from "openai";

export async function ask(baseURL, question) {
  const client = new OpenAI({ baseURL, apiKey: "test", logLevel: "off" });
  const stream = await client.responses.create({ model: "olive", input: question, stream: true });
  let last;
  for await (const event of stream) last = event;
  // The SDK does not throw on `response.failed` or `response.incomplete`, or on a stream that just stops.
  if (last?.type !== "response.completed")
    throw new Error(`The answer is incomplete: it ended on ${last?.type}`);
  // Deltas are for display. The last event holds the whole answer.
  return last.response.output
    .flatMap((item) => (item.type === "message" ? item.content : []))
    .map((part) => part.text ?? "")
    .join("");
}
