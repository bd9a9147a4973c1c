import OpenAI from "openai";

export async function ask(baseURL, question) {
  const client = new OpenAI({ baseURL, apiKey: "test", logLevel: "off" });
  const stream = await client.chat.completions.create({
    model: "olive",
    messages: [{ role: "user", content: question }],
    stream: true,
  });
  let answer = "";
  for await (const chunk of stream) answer += chunk.choices[0]?.delta?.content ?? "";
  return answer;
}
