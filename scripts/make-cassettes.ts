// Remakes the starter cassettes by recording the emulator on loopback: tsx scripts/make-cassettes.ts [FOLDER]
import { fileURLToPath } from "node:url";
import { type Rule, startTape } from "../src/index.js";

type Body = Record<string, unknown>;

const ANGINA = "Summarise the management of stable angina.";
const CONTEXT = "Explain the difference between context and output.";
const WEATHER = "What is the weather in Oslo?";
const SLOW = "Read the attached notes and count their sections.";
const STORY = "Tell a long story about a lighthouse.";
const FILTERED = "Show me an answer that the content filter stops.";
const VOYAGE = "Narrate a voyage, and keep going.";
const STORM = "A storm is coming.";

const RULES: Rule[] = [
  {
    when: ANGINA,
    reply: {
      reasoning: "This is a sample, so I should show the shape of an answer and give no clinical content.",
      text: "**This is a made-up sample from tokentape, not medical advice.**\n\nOlive’s summary of stable angina would stream here, a few words at a time — record the real API to see it.",
    },
  },
  {
    when: CONTEXT,
    reply:
      "**Context** is what the model reads: instructions, earlier turns and tool results. **Output** is what it writes in reply — and that becomes context on the next turn.",
  },
  { when: WEATHER, reply: { toolCalls: [{ name: "get_weather", arguments: { city: "Oslo" } }] } },
  { when: WEATHER, reply: "It is 4 °C in Oslo, with light rain." },
  {
    when: SLOW,
    reply: { reasoning: "Reading the notes takes a moment.", text: "The notes have three sections." },
    faults: [{ type: "stall", ms: 2500 }],
  },
  {
    when: STORY,
    reply:
      "The lighthouse at the end of the pier had been dark for forty years when a lamp was lit in it again.",
  },
  { when: FILTERED, reply: { text: "This answer stops in the middle of a", finish: "content_filter" } },
  { when: VOYAGE, reply: "The ship leaves the harbour at dawn, on a calm sea." },
  { when: STORM, reply: " Clouds gather, and the crew takes in sail." },
];

const WEATHER_TOOL = {
  name: "get_weather",
  description: "The current weather in a city.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};
const WEATHER_RESULT = '{"celsius":4,"sky":"light rain"}';

const folder = process.argv[2] ?? fileURLToPath(new URL("../cassettes/starter", import.meta.url));
const emulator = await startTape({ speed: 1, rules: RULES, env: {} });
const recorder = await startTape({
  cassettes: folder,
  record: ["leiolai", "avey"],
  overwrite: true,
  providers: { leiolai: { upstream: `${emulator.url}/leiolai` }, avey: { upstream: `${emulator.url}/avey` } },
  env: {},
});

async function open(path: string, body: Body): Promise<Response> {
  const response = await fetch(recorder.url + path, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer placeholder" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
  return response;
}

async function send(path: string, body: Body): Promise<string> {
  return (await open(path, body)).text();
}

function said(content: string): Body[] {
  return [{ role: "user", content }];
}

function streamedAndPlain(path: string, body: Body): Promise<string>[] {
  return [send(path, body), send(path, { ...body, stream: true })];
}

async function chatToolRoundTrip(path: string, base: Body): Promise<void> {
  const request = { ...base, tools: [{ type: "function", function: WEATHER_TOOL }] };
  const { choices } = JSON.parse(await send(path, { ...request, messages: said(WEATHER) }));
  const { tool_calls } = choices[0].message;
  const messages = [
    ...said(WEATHER),
    { role: "assistant", tool_calls },
    { role: "tool", tool_call_id: tool_calls[0].id, content: WEATHER_RESULT },
  ];
  await send(path, { ...request, messages });
}

async function responsesToolRoundTrip(path: string, base: Body): Promise<void> {
  const request = { ...base, stream: true, tools: [{ type: "function", ...WEATHER_TOOL }] };
  const events = await send(path, { ...request, input: said(WEATHER) });
  const { output } = JSON.parse(events.slice(events.lastIndexOf("\ndata:") + "\ndata:".length)).response;
  const result = { type: "function_call_output", call_id: output[0].call_id, output: WEATHER_RESULT };
  await send(path, { ...request, input: [...said(WEATHER), ...output, result] });
}

async function continuousSession(path: string, base: Body): Promise<void> {
  const { body } = await open(path, { ...base, input: VOYAGE });
  const reader = (body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  const readUntil = async (ending: RegExp): Promise<void> => {
    while (!ending.test(text)) {
      const { done, value } = await reader.read();
      if (done) throw new Error(`the session ended before ${ending}`);
      text += value;
    }
  };
  await readUntil(/ sea".*"\."/s);
  const session = `${path}/${/"id":"([^"]+)"/.exec(text)?.[1]}`;
  await send(`${session}/context`, { input: STORM });
  await readUntil(/ sail".*"\."/s);
  await send(`${session}/stop`, {});
  while (!(await reader.read()).done);
}

const avey = { model: "olive" };
const leiolai = { model: "leiolai-1", mode: "private" };

try {
  await Promise.all([
    ...streamedAndPlain("/llm/chat/completions", { ...avey, messages: said(ANGINA) }),
    ...streamedAndPlain("/llm/responses", { ...avey, input: ANGINA }),
    chatToolRoundTrip("/llm/chat/completions", avey),
    send("/llm/chat/completions", { ...avey, messages: said(SLOW), stream: true }),
    send("/llm/responses", { ...avey, input: STORY, max_output_tokens: 16, stream: true }),

    ...streamedAndPlain("/v1/responses", { ...leiolai, input: CONTEXT }),
    ...streamedAndPlain("/v1/messages", { ...leiolai, messages: said(CONTEXT), max_tokens: 256 }),
    ...streamedAndPlain("/v1/completions", { ...leiolai, prompt: CONTEXT }),
    send("/v1/chat/completions", { ...leiolai, messages: said(CONTEXT) }),
    send("/v1/chat/completions", {
      ...leiolai,
      messages: said(CONTEXT),
      stream: true,
      stream_options: { include_usage: true },
    }),
    responsesToolRoundTrip("/v1/responses", leiolai),
    send("/v1/chat/completions", { ...leiolai, messages: said(FILTERED), stream: true }),
  ]);
  // Slow enough that each control request lands between two deltas.
  emulator.configure({ pace: { tokensPerSecond: 10 } });
  await continuousSession("/v1/continuous/sessions", leiolai);
} finally {
  await recorder.close();
  await emulator.close();
}
