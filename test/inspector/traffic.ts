import { ask, chat, post } from "../support/http.js";

export const streamed = (prompt) => ask(prompt, { stream: true });
export const withFault = (fault) => ({ headers: { "x-tokentape-fault": JSON.stringify(fault) } });
export const read = async ({ url }, path) => (await fetch(`${url}/_tokentape/${path}`)).json();

/** The body of the response, or "" if its connection broke. */
export async function send(tape, body, options = {}) {
  return (await chat(tape, body, options)).text().catch(() => "");
}

export function messages({ url }, body) {
  const headers = { "anthropic-version": "2023-06-01" };
  return post(
    `${url}/anthropic/v1/messages`,
    { model: "claude-test", max_tokens: 2000, ...body },
    { headers },
  );
}

export const TRIP = [
  {
    text: "Let me look.",
    toolCalls: [{ name: "forecast", arguments: { city: "Oslo", hourly: true, from: null } }],
  },
  { toolCalls: [{ name: "trains", arguments: { to: "Oslo" } }] },
  'Take the "08:12" train.\nPack a coat ☂.',
];

/** A Chat agent that runs its tools until it is answered, and tries each request twice. Returns what it saw. */
export async function runAgent(tape, prompt = "Plan my trip", fields = {}) {
  const history = [
    { role: "system", content: "You plan trips." },
    { role: "user", content: prompt },
  ];
  const tools = ["forecast", "trains"].map((name) => ({ type: "function", function: { name } }));
  const seen = [];
  for (let failures = 0; failures < 2; ) {
    const response = await chat(tape, { model: "gpt-test", messages: history, tools, ...fields });
    const message = (await response.json().catch(() => ({}))).choices?.[0].message;
    seen.push([response.status, message?.content, message?.tool_calls?.map((call) => call.function)]);
    failures = message ? 0 : failures + 1;
    if (!message) continue;
    if (!message.tool_calls) break;
    const results = message.tool_calls.map(({ id, function: { name } }) => ({
      role: "tool",
      tool_call_id: id,
      content: `${name} says yes`,
    }));
    history.push(message, ...results);
  }
  return seen;
}
