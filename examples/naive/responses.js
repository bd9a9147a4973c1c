import OpenAI from "openai";

export async function ask(baseURL, question) {
  const client = new OpenAI({ baseURL, apiKey: "test", logLevel: "off" });
  const stream = await client.responses.create({ model: "olive", input: question, stream: true });
  let answer = "";
  for await (const event of stream) {
    if (event.type === "response.output_text.delta") answer += event.delta;
  }
  return answer;
}
