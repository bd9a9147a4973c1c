import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { overWebSocket, throughProxy } from "../harness/clients.js";
import { aimockWith } from "../harness/peers.js";
import { figure, row, table, verdict } from "../harness/report.js";
import {
  asBaseline,
  BASELINE,
  type Contender,
  recorder,
  start,
  tokentape,
  withFlags,
  withServer,
} from "../harness/servers.js";
import { describeRate, type Entrant, race, type Traffic } from "../harness/throughput.js";
import { postBytes, type Received, textOf } from "../harness/wire.js";
import { markOf, newFolder, PATH, piecesOf, questionOf, stubsIn } from "../harness/workload.js";

const WORKLOAD = { count: 3, events: 154 };
const STEPS = WORKLOAD.count;
const PROXIED_HOST = "api.example.test";
const SIGNED = "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/bedrock/aws4_request, Signature=0";

const chat = (content: string): object => ({
  model: "gpt-4o",
  stream: true,
  messages: [{ role: "user", content }],
});
const messages = (text: string): object => ({ ...chat(text), model: "claude-sonnet-4-5", max_tokens: 4096 });
const responses = (input: string): object => ({ model: "gpt-4o", stream: true, store: false, input });
const gemini = (text: string): object => ({ contents: [{ role: "user", parts: [{ text }] }] });
const converse = (text: string): object => ({ messages: [{ role: "user", content: [{ text }] }] });
const GEMINI = "models/gemini-2.5-flash:streamGenerateContent?alt=sse";

/** `ending` is in the last events of a whole answer. */
type Protocol = [
  name: string,
  provider: string,
  path: string,
  bodyOf: (text: string) => object,
  ending: string,
];

const PROTOCOLS: Protocol[] = [
  ["Chat", "openai", PATH, chat, "[DONE]"],
  ["Responses", "openai", "/v1/responses", responses, "response.completed"],
  ["Messages", "anthropic", "/v1/messages", messages, "message_stop"],
  ["Azure", "azure", "/openai/deployments/gpt-4o/chat/completions?api-version=2024-10-21", chat, "[DONE]"],
  ["Gemini", "gemini", `/v1beta/${GEMINI}`, gemini, "STOP"],
  ["Vertex", "vertex", `/v1/projects/p/locations/global/publishers/google/${GEMINI}`, gemini, "STOP"],
  ["Bedrock Converse", "bedrock", "/model/amazon.nova-pro-v1:0/converse-stream", converse, "messageStop"],
  ["Ollama", "ollama", "/api/chat", (text) => ({ ...chat(text), model: "llama3.2" }), '"done":true'],
];

const HOSTS: Protocol[] = [
  [
    "OpenRouter",
    "openrouter",
    "/api/v1/chat/completions",
    (text) => ({ ...chat(text), model: "openai/gpt-4o" }),
    "[DONE]",
  ],
  ["Cohere", "cohere", "/v2/chat", (text) => ({ ...chat(text), model: "command-a-03-2025" }), "message-end"],
  [
    "Gemini's interactions",
    "gemini",
    "/v1beta/interactions",
    (input) => ({ ...responses(input), model: "gemini-2.5-flash" }),
    "interaction.complete",
  ],
];

const HEADERS: Record<string, object> = {
  anthropic: { "anthropic-version": "2023-06-01" },
  gemini: { "x-goog-api-key": "test" },
  bedrock: { authorization: SIGNED },
};

const askedIn = (turn: number): string => `${questionOf(turn % STEPS)} Number ${turn}.`;
const replies = Array.from({ length: STEPS }, (_, index) => ({ chunks: piecesOf(WORKLOAD, index) }));
const rules = replies.map((reply, index) => ({ when: questionOf(index), reply }));

/** Every answer must have its own mark and its ending. The first must have each of its deltas too. */
function checker(ending: string, indexOf = (turn: number): number => turn % STEPS): Traffic["check"] {
  return (received: Received, turn) => {
    const { status, isWhole, pieces } = received;
    const holds = (text: string): boolean =>
      pieces.some((piece) => piece.includes(text)) || textOf(received).includes(text);
    if (status !== 200 || !isWhole || !holds(markOf(indexOf(turn))) || !holds(ending))
      assert.fail(textOf(received));
    if (turn === 0) assert.equal(textOf(received).split('"lorem a "').length, replies[0]?.chunks.length);
  };
}

async function compare(name: string, ours: Entrant, theirs?: Entrant, withBaseline = false): Promise<void> {
  const [own, other, before] = await race([
    ours,
    theirs,
    withBaseline ? { ...ours, contender: asBaseline(ours.contender) } : undefined,
  ]);
  const ratio = own && other && own.perSecond / other.perSecond;
  row(
    name,
    describeRate(own),
    describeRate(before),
    describeRate(other),
    ratio ? `${figure(ratio)} (${verdict("2×", ratio >= 2)})` : "",
  );
}

function scripts(): Promise<void> {
  const scopeOf = (turn: number): number => Math.floor(turn / STEPS);
  const steps = stubsIn(WORKLOAD).map((stub, sequenceIndex) => ({
    ...stub,
    last: { userMessage: "tides", sequenceIndex },
  }));
  const entrant = (contender: Contender, header: string): Entrant => {
    const request = (turn: number): Buffer =>
      postBytes(contender.prefix + PATH, chat(askedIn(turn)), { [header]: scopeOf(turn) });
    // The requests of one scope may overtake each other, but no two may get the same step.
    const played = new Set<string>();
    const check: Traffic["check"] = (received, turn) => {
      const step = Number(/"#(\d+) "/.exec(textOf(received))?.[1]);
      checker("[DONE]", () => step)(received, turn);
      assert(played.size < played.add(`${scopeOf(turn)} ${step}`).size, "a step was played twice");
    };
    return { contender, traffic: { request, check } };
  };
  const ours = tokentape(newFolder(), { rules: [{ script: replies }] });
  return compare(
    "A script of 3 steps, in a new scope each time",
    entrant(ours, "x-tokentape-scope"),
    entrant(withFlags(aimockWith(steps), "--fixture-counts-max", "20000"), "x-test-id"),
  );
}

function proxy(): Promise<void> {
  const contender = tokentape(newFolder(), {
    rules,
    proxy: true,
    providers: { openai: { hosts: [PROXIED_HOST] } },
  });
  const request = (turn: number): Buffer => postBytes(PATH, chat(askedIn(turn)), { host: PROXIED_HOST });
  const traffic: Traffic = {
    request,
    check: checker("[DONE]"),
    connect: (server) => throughProxy(server, PROXIED_HOST),
  };
  return compare("Chat through the HTTPS proxy", { contender, traffic });
}

async function webSockets(ours: Contender, theirs: Contender): Promise<void> {
  const ending = "response.completed";
  const connect: Traffic["connect"] = (server) => overWebSocket(server, "/v1/responses", ending);
  const create = (input: string): Buffer =>
    Buffer.from(
      JSON.stringify({
        type: "response.create",
        model: "gpt-4o",
        store: false,
        input: [{ role: "user", content: input }],
      }),
    );
  const traffic: Traffic = { connect, request: (turn) => create(askedIn(turn)), check: checker(ending) };
  await compare("Responses over a WebSocket", { contender: ours, traffic }, { contender: theirs, traffic });

  const folder = newFolder();
  const sessions: Traffic = {
    request: () => create(askedIn(0)),
    check: checker(ending, () => 0),
    connect: async (server) => ({
      async send(message) {
        const session = await connect(server);
        return session.send(message).finally(() => session.close());
      },
      close() {},
    }),
  };
  await withServer(ours, async ({ url, prefix }) => {
    const server = await start(recorder(folder, url + prefix));
    await (await sessions.connect?.(server))?.send(sessions.request(0));
    await sleep(200);
    assert.equal(await server.stop("SIGTERM"), 0);
  });
  await compare("A recorded WebSocket session, opened anew each time", {
    contender: tokentape(folder, { strict: true }),
    traffic: sessions,
  });
}

async function compareEach(
  list: readonly Protocol[],
  withBaseline: boolean,
): Promise<[Contender, Contender]> {
  table(
    "A rule's reply of 151 deltas, no request sent twice: requests a second (server CPU a request)",
    ...["Protocol", "tokentape", "baseline", "aimock", "× aimock"],
  );
  const ours = tokentape(newFolder(), { rules });
  const theirs = aimockWith(stubsIn(WORKLOAD));
  for (const [name, provider, path, bodyOf, ending] of list) {
    const entrant = (contender: Contender, prefix: string): Entrant => {
      const request = (turn: number): Buffer =>
        postBytes(prefix + path, bodyOf(askedIn(turn)), HEADERS[provider]);
      return { contender, traffic: { request, check: checker(ending) } };
    };
    await compare(name, entrant(ours, `/${provider}`), entrant(theirs, ""), withBaseline);
  }
  return [ours, theirs];
}

export async function protocols(): Promise<void> {
  await compareEach(PROTOCOLS, BASELINE !== undefined);
}

/** Further hosts, and the other ways in which a request can come. */
export async function hosts(): Promise<void> {
  const [ours, theirs] = await compareEach(HOSTS, false);
  await scripts();
  await proxy();
  await webSockets(ours, theirs);
}
