import { once } from "node:events";
import { WebSocket } from "ws";
import { speakingMs, tone } from "../../src/media/tone.js";
import { aimock } from "../harness/peers.js";
import { figure, row, table, verdict } from "../harness/report.js";
import { type Contender, start, tokentape } from "../harness/servers.js";
import { newFolder, writeFiles } from "../harness/workload.js";

const SAID = "The weather in Oslo is cold today, with sleet in the afternoon and a clear night to follow.";
const CHUNK_CHARS = 5;
const [SESSIONS, AT_ONCE, TURNS] = [600, 16, 3];
const LIVE = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent?key=test";
const SPOKEN = Array.from({ length: 50 }, () => tone(20).toString("base64"));

interface Case {
  readonly name: string;
  readonly provider: string;
  readonly path: string;
  readonly setup: object;
  turn(text: string): object[];
  /** In the last message of the setup's answer, and of a turn's. */
  readonly marks: readonly [string, string];
  /** aimock's fixture, where it is not the text. */
  readonly response?: object;
}

const realtime = (name: string, input: (text: string) => object[]): Case => ({
  name,
  provider: "openai",
  path: "/v1/realtime?model=gpt-realtime",
  setup: {
    type: "session.update",
    session: { type: "realtime", output_modalities: ["text"], audio: { input: { turn_detection: null } } },
  },
  turn: (text) => [...input(text), { type: "response.create" }],
  marks: ['"session.updated"', '"response.done"'],
});

const typed = (text: string): object => ({
  type: "conversation.item.create",
  item: { type: "message", role: "user", content: [{ type: "input_text", text }] },
});

const live = (name: string, modality: string, response?: object): Case => ({
  name,
  provider: "gemini",
  path: LIVE,
  setup: { setup: { model: "models/gemini-live", generationConfig: { responseModalities: [modality] } } },
  turn: (text) => [{ clientContent: { turns: [{ role: "user", parts: [{ text }] }], turnComplete: true } }],
  marks: ['"setupComplete"', '"turnComplete":true'],
  response,
});

const CASES: Case[] = [
  realtime("Realtime, text", (text) => [typed(text)]),
  realtime("Realtime, a second of speech in 20 ms chunks", (text) => [
    ...SPOKEN.map((audio) => ({ type: "input_audio_buffer.append", audio })),
    { type: "input_audio_buffer.commit" },
    typed(text),
  ]),
  live("Gemini Live, text", "TEXT"),
  live("Gemini Live, 6 s of speech", "AUDIO", {
    audio: { b64Json: tone(speakingMs(SAID)).toString("base64"), contentType: "audio/pcm;rate=24000" },
  }),
];

async function converse(url: string, { setup, turn, marks }: Case, session: number): Promise<void> {
  const socket = new WebSocket(url, { headers: { authorization: "Bearer test" } });
  const exchange = (messages: object[], mark: string): Promise<void> =>
    new Promise((resolve, reject) => {
      socket.removeAllListeners().on("close", () => reject(new Error(`closed before ${mark}`)));
      socket.on("message", (data: Buffer) => data.includes(mark) && resolve());
      for (const message of messages) socket.send(JSON.stringify(message));
    });
  await once(socket, "open");
  await exchange([setup], marks[0]);
  for (let index = 0; index < TURNS; index++) await exchange(turn(`Question ${session}.${index}`), marks[1]);
  socket.removeAllListeners().close();
}

async function measure(
  contender: Contender,
  prefix: string,
  one: Case,
): Promise<{ rate: number; cpuMs: number }> {
  const server = await start(contender);
  const url = `ws://127.0.0.1:${server.port}${prefix}${one.path}`;
  const [before, startedAt] = [await server.usage(), performance.now()];
  let next = 0;
  const client = async (): Promise<void> => {
    while (next < SESSIONS) await converse(url, one, next++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, client));
  const seconds = (performance.now() - startedAt) / 1000;
  const { cpuMs } = await server.usage();
  await server.stop();
  return { rate: (SESSIONS * TURNS) / seconds, cpuMs: (cpuMs - before.cpuMs) / (SESSIONS * TURNS) };
}

/** aimock's Realtime API does not speak, and neither of its two listens for turns. */
export async function voice(): Promise<void> {
  table(
    `Voice: ${SESSIONS} sessions of ${TURNS} turns in a new process, ${AT_ONCE} at once: turns a second (server CPU a turn)`,
    ...["Work", "tokentape", "aimock", "× aimock", "Target"],
  );
  for (const one of CASES) {
    const fixtures = writeFiles([one], ({ response = { content: SAID } }) => [
      "0.json",
      JSON.stringify({ fixtures: [{ match: {}, response, chunkSize: CHUNK_CHARS }] }),
    ]);
    const reply = { chunks: SAID.match(new RegExp(`.{1,${CHUNK_CHARS}}`, "g")) };
    const ours = await measure(tokentape(newFolder(), { rules: [{ reply }] }), `/${one.provider}`, one);
    const theirs = await measure(aimock(fixtures), "", one);
    const cells = [ours, theirs].map(({ rate, cpuMs }) => `${figure(rate)} (${figure(cpuMs)} ms)`);
    const ratio = ours.rate / theirs.rate;
    row(one.name, ...cells, figure(ratio), verdict("2×", ratio >= 2));
  }
}
