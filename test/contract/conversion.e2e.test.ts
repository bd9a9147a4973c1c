import { describe, expect, test } from "vitest";
import { create, STREAMED_AND_PLAIN } from "../support/contract.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { QUESTION, said } from "../support/targets.js";
import { exchange } from "../support/wire.js";

/** Records `act` against an emulator with this rule. Returns a server that has only the cassettes. */
async function recorded(provider, rule, act) {
  const cassettes = scratchFolder();
  const emulator = await tapeFor({ rules: [rule] });
  const upstream = `${emulator.url}/${provider}`;
  // A signed request is signed anew, with the recorder's own credentials.
  const env = { AWS_ACCESS_KEY_ID: "made-up-id", AWS_SECRET_ACCESS_KEY: "made-up-secret" };
  const recorder = await tapeFor({ cassettes, record: provider, upstream, keepFailures: true, env });
  const live = await act(recorder).catch((error) => error);
  await recorder.close();
  return { live, cassettes, tape: await tapeFor({ cassettes, strict: false }) };
}

describe.each(STREAMED_AND_PLAIN)("$provider $format $model, recorded with stream: $stream", (target) => {
  const ask = (tape, stream = target.stream) => create(tape, { ...target, stream }, { prompt: QUESTION });
  const converted = async (rule) => {
    const { tape } = await recorded(target.provider, rule, ask);
    const error = await ask(tape, !target.stream).catch((error) => error);
    expect(tape.requests[0].source).toBe("converted");
    return error;
  };

  test("the other kind of request gets the same answer", async () => {
    const toolCalls = [{ name: "f", arguments: { city: "Tromsø" } }];
    const reply = { reasoning: "Hm.", text: "Sleet 🌨", toolCalls };
    const { live, tape } = await recorded(target.provider, { reply }, ask);
    expect(live.text).toContain("Sleet 🌨");
    expect(await ask(tape, !target.stream)).toMatchObject({ ...live, output: expect.any(Number) });
    expect(tape.requests[0].source).toBe("converted");
  });

  test("a 19-digit integer in a call's arguments keeps its digits, recorded and converted", async () => {
    const reply = { toolCalls: [{ name: "f", arguments: { order: 1234567890123456789n } }] };
    const { tape } = await recorded(target.provider, { reply }, ask);
    await ask(tape);
    await ask(tape, !target.stream);
    // The SDKs round it themselves, so this reads what went on the wire.
    const sent = tape.requests.map(({ answer }) => answer.toolCalls[0]?.arguments ?? answer.text);
    expect(sent).toEqual(Array(2).fill(expect.stringContaining('{"order":1234567890123456789}')));
  });

  test("an HTTP error stays that error", async () => {
    expect(target.client.statusOf(await converted({ faults: [{ type: "status", status: 429 }] }))).toBe(429);
  });

  test.each(target.stream ? ["truncate", "disconnect"] : ["disconnect"])(
    "an answer broken by %s stays broken",
    async (type) => {
      expect(await converted({ faults: [type] })).toBeInstanceOf(Error);
    },
  );

  if (target.stream) {
    test("an error in the stream becomes an HTTP error", async () => {
      const error = await converted({ faults: [{ type: "error", message: "Out of ink" }] });
      expect([target.client.statusOf(error), error.message]).toEqual([
        500,
        expect.stringContaining("Out of ink"),
      ]);
    });
  }
});

const request = { model: "gpt-5", messages: said(QUESTION) };
const chat = (tape, fields) => exchange(`${tape.url}/openai/v1/chat/completions`, { ...request, ...fields });

test("a plain error under HTTP 200 becomes an error event", async () => {
  const cassettes = scratchFolder();
  const cassette = cassetteOf(request, "");
  cassette.takes[0].frames = [[0, '{"error":{"message":"Out of ink"}}']];
  writeFile(cassettes, "error.json", cassette);
  const { events } = await chat(await tapeFor({ cassettes, strict: false }), { stream: true });
  expect(events).toMatchObject([{ error: { message: "Out of ink" } }]);
});

test("a strict server does not convert", async () => {
  const { cassettes } = await recorded("openai", {}, (tape) => chat(tape, {}));
  expect(await chat(await tapeFor({ cassettes }), { stream: true })).toMatchObject({
    status: 404,
    source: "miss",
  });
});
