import OpenAI from "openai";

export async function ask(baseURL, question) {
  const client = new OpenAI({ baseURL, apiKey: "test", logLevel: "off" });
  const stream = await client.completions.create({
    model: "leiolai-1",
    mode: "private",
    prompt: question,
    max_tokens: 1024,
    stream: true,
  });
  let answer = "";
  for await (const chunk of stream) answer += chunk.choices[0]?.text ?? "";
  return answer;
}
