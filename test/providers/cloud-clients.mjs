// Official clients with no settings of their own. Each prints its answer.
import assert from "node:assert";
import { GoogleGenAI } from "@google/genai";
import { AzureOpenAI } from "openai";

for (const name of ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "AZURE_OPENAI_ENDPOINT"]) {
  assert(process.env[name].startsWith(process.env.TOKENTAPE_URL));
}
assert(process.env.GEMINI_API_KEY);

for (const vertexai of [false, true]) {
  const { models } = new GoogleGenAI({ vertexai });
  console.log((await models.generateContent({ model: "gemini-2.5-flash", contents: "Hi" })).text);
}
const azure = new AzureOpenAI();
const chat = await azure.chat.completions.create({
  model: "prod",
  messages: [{ role: "user", content: "Hi" }],
});
console.log(chat.choices[0].message.content);
console.log((await azure.responses.create({ model: "prod", input: "Hi" })).output_text);
