// Sweeps an agent of 20 turns that uses the official SDK. Takes the library's URL, and prints what that took.
import OpenAI from "openai";

const TURNS = 20;
const { startTape } = await import(process.argv[2]);
const parameters = { type: "object", properties: { path: { type: "string" } } };
const tools = [{ type: "function", function: { name: "read_file", parameters } }];
const callOf = (turn) => ({
  text: `I will read file ${turn} next, and then decide what to change. `.repeat(4),
  toolCalls: [{ name: "read_file", arguments: { path: `${turn}.ts` } }],
});

async function agent({ url }) {
  const client = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: "test", maxRetries: 0 });
  const messages = [{ role: "user", content: "Fix the failing test." }];
  for (let turn = 0; turn < TURNS * 2; turn++) {
    const message = await client.chat.completions.stream({ model: "gpt-4o", messages, tools }).finalMessage();
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const { id } of message.tool_calls)
      messages.push({ role: "tool", tool_call_id: id, content: `const line = ${turn};\n`.repeat(100) });
  }
  throw new Error("The agent did not finish.");
}

const script = [...Array.from({ length: TURNS - 1 }, (_, turn) => callOf(turn)), "The test passes now."];
const tape = await startTape({ rules: [{ script }] });
const { runs } = await tape.sweep(agent);
await tape.close();
console.log(
  JSON.stringify({
    runs: runs.length,
    ms: performance.now(),
    peakRss: process.resourceUsage().maxRSS * 1024,
  }),
);
