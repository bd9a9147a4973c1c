import { once } from "node:events";
import { request } from "node:http";
import { constants, gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { ask, chat, tapeFor } from "../support/http.js";

/** Each chunk of the response, as it came. */
async function chunksOf({ url }, body, fault, accepted = "br, gzip;q=0.5") {
  const headers = {
    "content-type": "application/json",
    authorization: "Bearer test",
    "accept-encoding": accepted,
    "x-tokentape-fault": JSON.stringify(fault),
  };
  const [response] = await once(
    request(`${url}/openai/v1/chat/completions`, { method: "POST", headers }).end(JSON.stringify(body)),
    "response",
  );
  const chunks: Buffer[] = [];
  await new Promise((resolve) =>
    response
      .on("data", (chunk) => chunks.push(chunk))
      .on("error", () => {})
      .on("close", resolve),
  );
  return { chunks, headers: response.headers };
}

const decodedSoFar = (chunks) =>
  gunzipSync(Buffer.concat(chunks), { finishFlush: constants.Z_SYNC_FLUSH }).toString();

test("each event can be decoded as it comes, and the whole passes gzip's own check", async () => {
  const tape = await tapeFor({ speed: "max", rules: [{ reply: { text: "One, two, three, four" } }] });
  const { chunks, headers } = await chunksOf(tape, ask("Count", { stream: true }), "gzip");
  const events = gunzipSync(Buffer.concat(chunks))
    .toString()
    .split(/(?<=\n\n)/);
  expect([headers["content-encoding"], events.at(-1)]).toEqual(["gzip", "data: [DONE]\n\n"]);
  events.forEach((_event, index) => {
    expect(decodedSoFar(chunks.slice(0, index + 1))).toBe(events.slice(0, index + 1).join(""));
  });
  expect(tape.requests[0].answer?.text).toBe("One, two, three, four");
});

test("with a disconnect, the events before it are readable and the gzip stream has no end", async () => {
  const { chunks } = await chunksOf(await tapeFor({ speed: "max" }), ask("Hi", { stream: true }), [
    "gzip",
    { type: "disconnect", after: 2 },
  ]);
  expect(decodedSoFar(chunks).match(/^data: /gm)).toHaveLength(2);
  expect(() => gunzipSync(Buffer.concat(chunks))).toThrow(/unexpected end/);
});

test("a plain reply and an error are compressed too", async () => {
  const tape = await tapeFor({ speed: "max" });
  const response = await chat(tape, ask("Hi"), {
    headers: { "x-tokentape-fault": '["gzip",{"type":"status","status":429}]' },
  });
  expect([response.status, response.headers.get("content-encoding")]).toEqual([429, "gzip"]);
  expect(await response.json()).toHaveProperty("error.message");
});

test.for(["identity", "gzip;q=0"])("a client that accepts %s gets none", async (accepted) => {
  const tape = await tapeFor({ speed: "max" });
  const { headers } = await chunksOf(tape, ask("Hi"), "gzip", accepted);
  expect([headers["content-encoding"], tape.requests[0].unreached]).toEqual([undefined, [{ type: "gzip" }]]);
});
