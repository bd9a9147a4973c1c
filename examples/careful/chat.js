import OpenAI from "openai";

export async function ask(baseURL, question) {
  const client = new OpenAI({ baseURL, apiKey: "test", logLevel: "off" });
  const stream = await client.chat.completions.create({
    model: "olive",
    messages: [{ role: "user", content: question }],
    stream: true,
  });
  let answer = "";
  let finish;
  for await (const chunk of stream) {
    answer += chunk.choices[0]?.delta?.content ?? "";
    finish ??= chunk.choices[0]?.finish_reason;
  }
  // The loop also ends quietly on a stream that was cut short, filtered or out of tokens.
  if (finish !== "stop") throw new Error(`The answer is incomplete: ${finish ?? "the stream ended early"}`);
  return answer;
}
