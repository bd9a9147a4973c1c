import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { requestKey } from "../../src/cassettes/request.js";
import { readCassettes, scratchFolder } from "../support/folders.js";
import { post, readerOf, tapeFor } from "../support/http.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = `${root}cassettes/starter`;
const cassettes = readCassettes(folder);
const isSession = ({ request }) => request.path.includes("/continuous/");
const bodyOf = ({ takes }) => takes[0].frames.flatMap(([, text]) => (text.waitFor ? [] : text)).join("");
const send = (tape, { request }) => post(`${tape.url}/${request.provider}${request.path}`, request.body);

test("every starter cassette is marked synthetic, and replays byte for byte", async () => {
  const tape = await tapeFor({ cassettes: folder });
  expect(cassettes.length).toBeGreaterThan(20);
  expect(cassettes.flatMap(({ takes }) => takes).filter(({ synthetic }) => !synthetic)).toEqual([]);
  for (const cassette of cassettes.filter((cassette) => !isSession(cassette))) {
    const response = await send(tape, cassette);
    expect([response.status, response.headers.get("x-tokentape-source")]).toEqual([200, "cassette"]);
    expect(await response.text()).toBe(bodyOf(cassette));
  }
});

test.each([
  ["heartbeats", ": heartbeat\n"],
  ["the output limit", "event: response.incomplete"],
  ["the content filter", '"finish_reason":"content_filter"'],
  ["argument fragments", "response.function_call_arguments.delta"],
])("the set shows %s", (_name, sign) => {
  expect(cassettes.some((cassette) => bodyOf(cassette).includes(sign))).toBe(true);
});

test("the continuous session waits for each of its causes", async () => {
  const tape = await tapeFor({ cassettes: folder });
  const [start, context, stop] = ["/sessions", "/context", "/stop"].map((end) =>
    cassettes.find(({ request }) => request.path.endsWith(end)),
  );
  const stream = readerOf(await send(tape, start));
  expect(await stream.until(" sea")).not.toContain("context.accepted");
  expect(await (await send(tape, context)).text()).toBe(bodyOf(context));
  expect(await stream.until(" sail")).not.toContain("session.stopped");
  expect(await (await send(tape, stop)).text()).toBe(bodyOf(stop));
  expect(await stream.until(undefined)).toBe(bodyOf(start));
});

test("the script makes the same requests again", async () => {
  const fresh = scratchFolder();
  const words = ["--import", "tsx", "scripts/make-cassettes.ts", fresh];
  await promisify(execFile)(process.execPath, words, { cwd: root });
  // The script sends at once some requests that share a file, so either may come first there.
  const requestsOf = (all) =>
    all.map(({ request }) => request).sort((a, b) => requestKey(a).localeCompare(requestKey(b)));
  expect(requestsOf(readCassettes(fresh))).toEqual(requestsOf(cassettes));
});
