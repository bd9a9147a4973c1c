import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { post, readerOf, tapeFor } from "../support/http.js";
import { said } from "../support/targets.js";
import { exchange, refusalOf } from "../support/wire.js";

const START = { model: "leiolai-1", mode: "private", input: "volcanoes" };
const pace = { firstTokenMs: 0, tokensPerSecond: 1e6 };

async function begin(tape, path = "/v1/continuous/sessions") {
  const response = await post(tape.url + path, START);
  const stream = readerOf(response);
  const id = /"id":"(\w+)"/.exec(await stream.until("\n\n"))[1];
  const control = (action, body = {}) => exchange(`${tape.url}${path}/${id}/${action}`, body);
  return { response, stream, control };
}

test("a session takes new context as it goes on, and stops with its usage", async () => {
  const tape = await tapeFor({ pace });
  const { response, stream, control } = await begin(tape);
  expect(response.headers.get("x-tokentape-provisional")).toBe("true");
  await stream.until("volcanoes");
  expect((await control("context", { input: "glaciers" })).status).toBe(200);
  expect(await stream.until("glaciers")).toMatch(/^event: session.started.*context.accepted.*glaciers/s);
  const { usage } = (await control("stop")).json;
  expect(await stream.until(undefined)).toMatch(/event: session.stopped\ndata: [^\n]*"usage"[^\n]*\n\n$/);
  expect(await tape.requests[0].ended).toMatchObject({ outcome: "completed", tokens: usage.output_tokens });
  expect([(await control("stop")).status, (await control("context", START)).status]).toEqual([404, 404]);
});

test("rules script the output at the start, and after context in either shape", async () => {
  const tape = await tapeFor({ pace });
  tape.reply("volcanoes", "Lava").reply("glaciers", "Ice");
  const { stream, control } = await begin(tape);
  expect(await stream.until("Lava")).toContain('"delta":"Lava"');
  expect((await control("context", { input: said("glaciers") })).source).toBe("rule");
  expect(await stream.until("Ice")).toMatch(/context.accepted[^\n]*\n\n[^\n]*\n[^\n]*"delta":"Ice"/);
});

test.each([
  ["truncate", 4],
  ["error", 5],
])("the fault %s ends the stream, and frees the session", async (type, events) => {
  const tape = await tapeFor({ pace });
  tape.fail({ type, after: 4 });
  const { stream, control } = await begin(tape);
  expect((await stream.until(undefined)).match(/^data:/gm)).toHaveLength(events);
  await tape.requests[0].ended;
  expect((await control("stop")).status).toBe(404);
});

test("a client that leaves frees the session", async () => {
  const tape = await tapeFor({ pace });
  const { stream, control } = await begin(tape);
  await stream.cancel();
  await tape.requests[0].ended;
  expect((await control("context", START)).json.error.code).toBe("session_not_found");
});

test("it is paced even at speed max", async () => {
  const clock = manualClock();
  const tape = await tapeFor({ clock, speed: "max", pace: { firstTokenMs: 100, jitter: 0 } });
  const { stream, control } = await begin(tape);
  clock.advance(100);
  await stream.until("output.delta");
  await control("stop");
  expect((await stream.until(undefined)).match(/^event: output.delta/gm)).toHaveLength(1);
});

test("a start is checked as any other request is, and an unknown id is 404", async () => {
  const url = `${(await tapeFor()).url}/v1/continuous/sessions`;
  expect(await exchange(url, { ...START, mode: undefined })).toMatchObject(refusalOf("mode"));
  expect(await exchange(url, { ...START, input: "" })).toMatchObject(refusalOf("input"));
  expect((await exchange(url, START, "")).status).toBe(401);
  expect((await exchange(`${url}/sess_unknown/stop`, "")).status).toBe(404);
});

test("its paths and event names are the profile's", async () => {
  const continuous = { path: "/v1/live", stopSuffix: "/end", stoppedEvent: "live.ended" };
  const { stream, control } = await begin(
    await tapeFor({ pace, providers: { leiolai: { continuous } } }),
    "/v1/live",
  );
  await control("end");
  expect(await stream.until(undefined)).toContain("event: live.ended");
});
