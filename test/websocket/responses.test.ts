import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import OpenAI from "openai";
import { ResponsesWS } from "openai/resources/responses/ws";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import * as z from "zod";
import { tapeFor } from "../support/http.js";
import { connect, recorder, urlOf } from "./support.js";

const clientOf = ({ url }) => new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: "test" });

/** `create` resolves to a response's events, up to its last or to the close. */
function socketOf(tape) {
  const socket = new ResponsesWS(clientOf(tape)).on("error", () => {});
  onTestFinished(() => socket.close());
  return (fields) =>
    new Promise<ReturnType<typeof JSON.parse>>((resolve) => {
      const events = [];
      const note = (event) => {
        events.push(event);
        if (!/^(?:error|close|response\.(?:completed|failed))$/.test(event.type)) return;
        socket.off("event", note);
        resolve([...events]);
      };
      socket.on("event", note).once("close", (code) => note({ type: "close", code }));
      socket.send({ type: "response.create", model: "gpt-4o-mini", input: "Hi", ...fields });
    });
}

const textOf = (events) =>
  events.flatMap(({ type, delta }) => (type === "response.output_text.delta" ? delta : [])).join("");
const idOf = (events) => events.at(-1).response.id;

test("a response has the events that HTTP gives, and is stored", async () => {
  const tape = await tapeFor();
  const events = await socketOf(tape)({});
  const stream = await clientOf(tape.scope("http")).responses.create({
    model: "gpt-4o-mini",
    input: "Hi",
    stream: true,
  });
  const overHttp = [];
  for await (const event of stream) overHttp.push(event);
  expect(events).toEqual(overHttp);
  expect((await clientOf(tape).responses.retrieve(idOf(events))).output_text).toBe(textOf(events));
});

test.for([true, false])("a script and previous_response_id work with store: %s", async (store) => {
  const tape = await tapeFor({ strict: true });
  tape.script([{ toolCalls: [{ name: "weather", arguments: {} }] }, "Sunny."]);
  const create = socketOf(tape);
  const first = await create({ store, input: "Weather?" });
  const { call_id } = first.at(-1).response.output.at(-1);
  const input = [{ type: "function_call_output", call_id, output: "sun" }];
  expect(textOf(await create({ store, input, previous_response_id: idOf(first) }))).toBe("Sunny.");
  expect(tape.requests[1]).toMatchObject({ prompt: "Weather?", toolResults: [{ name: "weather" }] });
  await tape.verify();
});

test("only its own connection continues a response that is not stored", async () => {
  const tape = await tapeFor();
  const first = await socketOf(tape)({ store: false });
  expect(await socketOf(tape)({ previous_response_id: idOf(first) })).toMatchObject([
    { type: "error", status: 400, error: { code: "previous_response_not_found" } },
  ]);
});

test("a warm-up uses no step, and can be continued", async () => {
  const tape = await tapeFor();
  tape.script(["Answer."]);
  const create = socketOf(tape);
  const warm = await create({ generate: false, store: false, input: "Early" });
  expect(warm.at(-1).response.output).toEqual([]);
  expect(textOf(await create({ input: [], previous_response_id: idOf(warm) }))).toBe("Answer.");
  expect(tape.requests.at(-1).prompt).toBe("Early");
});

test("faults strike single responses, and an error leaves the connection open", async () => {
  const tape = await tapeFor();
  const create = socketOf(tape);
  tape.fail({ type: "status", status: 429, retryAfterMs: 5 });
  expect(await create({})).toMatchObject([
    { type: "error", status: 429, headers: { "retry-after-ms": "5" } },
  ]);
  expect(await create({ type: "other" })).toMatchObject([{ status: 400, error: { param: "type" } }]);
  expect((await create({})).at(-1).type).toBe("response.completed");
  for (const [type, code] of [
    ["disconnect", 1006],
    ["truncate", 1000],
  ]) {
    tape.fail({ type, after: 2 });
    expect((await socketOf(tape)({})).slice(2)).toEqual([{ type: "close", code }]);
  }
  await tape.verify();
});

test("messages that come together are answered in turn, and a closed scope ends the connection", async () => {
  const scope = (await tapeFor()).scope("one");
  scope.script(["One.", "Two."]);
  const client = await connect(urlOf(scope, "/v1/responses"));
  for (const input of ["a", "b"]) client.send({ type: "response.create", model: "gpt-4o-mini", input });
  await vi.waitFor(() =>
    expect(client.got.filter((one) => one.includes("response.completed"))).toHaveLength(2),
  );
  expect(textOf(client.got.map((one) => JSON.parse(one)))).toBe("One.Two.");
  await scope.close();
  expect((await client.closed).code).toBe(1006);
});

test("a Responses session records and replays", async () => {
  const emulator = await tapeFor();
  const { tape, replay } = await recorder({}, { url: `${emulator.url}/openai` });
  const run = async (server) => {
    const create = socketOf(server);
    const first = await create({});
    return [first, await create({ input: "More", previous_response_id: idOf(first) })];
  };
  const live = await run(tape);
  const again = await replay();
  expect(await run(again)).toEqual(live);
  expect(again.requests).toMatchObject([{ source: "cassette", status: 101 }]);
});

describe("beside a recorded session", () => {
  async function recorded() {
    const emulator = await tapeFor();
    emulator.reply("Recorded.");
    const { tape, replay } = await recorder({}, { url: `${emulator.url}/openai` });
    await socketOf(tape)({});
    return replay();
  }

  test.for([{ provider: "anthropic" }, { format: "chat" }, { model: "o3" }, "weather", () => false])(
    "a rule for %s leaves the session alone",
    async (when) => {
      const tape = await recorded();
      tape.reply(when, "Ruled.");
      expect(textOf(await socketOf(tape)({}))).toBe("Recorded.");
      expect(tape.requests).toMatchObject([{ source: "cassette", status: 101 }]);
      tape.verify();
    },
  );

  test("a rule that answers the first request has the session emulated", async () => {
    const tape = await recorded();
    tape.reply("weather", "Ruled.");
    expect(textOf(await socketOf(tape)({ input: "What weather?" }))).toBe("Ruled.");
  });
});

test("an unrelated rule does not keep a session from being recorded, or replayed", async () => {
  const emulator = await tapeFor();
  const { tape, replay } = await recorder({}, { url: `${emulator.url}/openai` });
  tape.reply({ provider: "anthropic" }, "Ruled.");
  const live = await socketOf(tape)({});
  const again = await replay();
  again.reply({ provider: "anthropic" }, "Ruled.");
  expect(await socketOf(again)({})).toEqual(live);
  expect(again.requests).toMatchObject([{ source: "cassette", status: 101 }]);
});

test("every event names its request's stream_id, and one lane does not hold another up", async () => {
  const tape = await tapeFor();
  tape.reply("Fine.").fail({ type: "stall", after: 1 }).fail({ type: "status", status: 429 }, "third");
  const client = await connect(urlOf(tape, "/v1/responses"));
  const create = (stream_id, fields) =>
    client.send({ type: "response.create", model: "gpt-4o-mini", stream_id, ...fields });
  const lane = (name) =>
    client.got.map((one) => JSON.parse(one)).filter(({ stream_id }) => stream_id === name);
  create("slow", { input: "first" });
  create('a "$&" lane', { input: "second" });
  create("refused", { input: "third" });
  create("warm", { input: "fourth", generate: false });
  await vi.waitFor(() => expect(lane('a "$&" lane').at(-1).type).toBe("response.completed"));
  expect(textOf(lane('a "$&" lane'))).toBe("Fine.");
  expect(lane("slow")).toHaveLength(1);
  expect(lane("refused")).toMatchObject([{ type: "error", status: 429 }]);
  expect(lane("warm")).toHaveLength(2);
  expect(lane(undefined)).toEqual([]);
  expect(tape.requests[0].request.body).not.toHaveProperty("stream_id");
});

test("the Agents SDK runs a tool loop over it", async () => {
  vi.stubGlobal("WebSocket", WebSocket);
  onTestFinished(() => void vi.unstubAllGlobals());
  const tape = await tapeFor();
  tape.script([{ toolCalls: [{ name: "weather", arguments: {} }] }, "Sunny."]);
  const modelProvider = new OpenAIProvider({
    baseURL: `${tape.url}/openai/v1`,
    apiKey: "test",
    useResponsesWebSocket: true,
  });
  onTestFinished(() => modelProvider.close());
  const weather = tool({ name: "weather", description: "", parameters: z.object({}), execute: () => "sun" });
  const agent = new Agent({ name: "a", model: "gpt-4o-mini", tools: [weather] });
  const { finalOutput } = await new Runner({ modelProvider, tracingDisabled: true }).run(agent, "Weather?");
  expect(finalOutput).toBe("Sunny.");
  expect(tape.requests[0].request.headers.upgrade).toBe("websocket");
});
