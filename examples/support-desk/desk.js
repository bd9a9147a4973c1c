import { DESK, SPECIALISTS } from "./prompts.js";
import { TOOLS } from "./tools.js";

const MODEL = "gpt-4o-mini";
const POLICIES = [
  "Returns are free for 30 days.",
  "Delivery takes 3 to 5 working days.",
  "The warranty covers repairs for 2 years.",
];
const STATES = ["packed", "shipped", "delivered"];

async function complete(client, system, messages, tools) {
  const body = { model: MODEL, messages: [{ role: "system", content: system }, ...messages], tools };
  const { content, tool_calls } = await client.chat.completions.stream(body).finalMessage();
  return { role: "assistant", content, ...(tool_calls?.length && { tool_calls }) };
}

async function searchPolicy(client, { topic }) {
  const input = [topic, ...POLICIES];
  const { data } = await client.embeddings.create({ model: "text-embedding-3-small", input, dimensions: 64 });
  const [asked, ...known] = data.map(({ embedding }) => embedding);
  const scores = known.map((vector) => vector.reduce((sum, value, index) => sum + value * asked[index], 0));
  return POLICIES[scores.indexOf(Math.max(...scores))];
}

/** Two sub-agents at once. They are asked the same, and differ only in the last line of their prompts. */
async function consult(client, { complaint }) {
  const opinions = Object.entries(SPECIALISTS).map(async ([name, system]) => {
    const { content } = await complete(client, system, [{ role: "user", content: complaint }]);
    return [name, content];
  });
  return Object.fromEntries(await Promise.all(opinions));
}

const RUN = {
  get_order: (_client, { number }) => ({ number, state: STATES[number % STATES.length] }),
  search_policy: searchPolicy,
  consult,
};

/** Resolves to the answer, and to what each tool gave on the way. */
export async function help(client, question) {
  const messages = [{ role: "user", content: question }];
  const results = {};
  for (;;) {
    const message = await complete(client, DESK, messages, TOOLS);
    if (!message.tool_calls) return { answer: message.content, ...results };
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      results[call.name] = await RUN[call.name](client, JSON.parse(call.arguments));
      messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(results[call.name]) });
    }
  }
}
