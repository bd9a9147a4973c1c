import { describe, expect, test, vi } from "vitest";
import { Progress } from "../../src/cli/progress.js";
import { ask } from "../support/http.js";
import { chatStream, JSON_TYPE } from "../support/upstream.js";
import { chatCassette, project, SECRET, takeOf } from "./support.js";

const hello = chatCassette(ask("Say hello", { stream: true }), takeOf(chatStream("", "Hel", "lo")));
const hostile = chatCassette(
  ask(`\u001b[2J\u202e${"x".repeat(20)} ${SECRET}`),
  takeOf(chatStream(SECRET.slice(0, 12), SECRET.slice(12), "\u009b")),
);

describe("ls", () => {
  test("gives a row for each cassette, with its timing", async () => {
    const { run, json } = project({ "cassettes/sub/a.json": hello });
    const { data, status } = await json(["ls"]);
    expect(status).toBe(0);
    expect(data).toMatchObject([
      { provider: "openai", format: "chat", prompt: "Say hello", events: 5, firstTokenMs: 120, totalMs: 150 },
    ]);
    expect((await run(["ls"])).stdout).toMatch(
      /openai +gpt-test +200 +1 +5 +150 ms +Say hello +cassettes.sub.a/,
    );
  });

  test("names a damaged file, lists the rest and fails", async () => {
    const { data, status, stderr } = await project({
      "cassettes/a.json": hello,
      "cassettes/b.json": "{",
    }).json(["ls"]);
    expect([status, data.length]).toEqual([1, 1]);
    expect(stderr).toContain("b.json: not valid JSON");
  });
});

describe("show", () => {
  test("prints the conversation and each take", async () => {
    const failure = takeOf('{"error":{"message":"Slow down"}}', { status: 429, headers: JSON_TYPE });
    const { run } = project({ "cassettes/a.json": { ...hello, takes: [failure, ...hello.takes] } });
    const { stdout } = await run(["show", "a.json"]);
    expect(stdout).toMatch(/user +Say hello.*take 1 of 2: status 429\nerror +Slow down.*assistant +Hello\n/s);
    expect(stdout).toContain("headers 100 ms, first token 120 ms, total 150 ms, 5 events");
  });

  test("prints the cassettes in a folder's subfolders too", async () => {
    const { run } = project({ "cassettes/file/test/a.json": hello });
    expect((await run(["show", "cassettes"])).stdout).toMatch(
      /^cassettes\/file\/test\/a\.json\n.*Say hello/s,
    );
  });

  test("prints the body where it knows no format", async () => {
    const request = { provider: "other", method: "GET", path: "/v1/models" };
    const takes = [takeOf('{"data":[]}', { headers: JSON_TYPE })];
    const { data } = await project({ "a.json": { version: 1, request, takes } }).json(["show", "a.json"]);
    expect(data.takes[0].body).toBe('{"data":[]}');
  });

  test("names a file of another kind", async () => {
    const { status, stderr } = await project({ "a.json": { log: {} } }).run(["show", "a.json"]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/^tokentape: a\.json: log: unknown key/);
  });
});

test.each(
  [["ls"], ["ls", "--json"], ["show", "a.json"], ["show", "a.json", "--json"]].map((words) => [words]),
)("%j prints no secret and no control character", async (words) => {
  const { stdout, status } = await project({ "cassettes/a.json": hostile }).run(words);
  expect(status).toBe(0);
  expect(stdout).toContain("[REDACTED:");
  expect(stdout).not.toContain("sk-proj");
  expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});

test("progress is silent for short work, and leaves a terminal clean", async () => {
  const written = { true: "", false: "" };
  const meters = [true, false].map(
    (isTTY) => new Progress("checking", 3, { isTTY, write: (text) => (written[isTTY] += text) }),
  );
  for (const meter of meters) meter.step();
  const now = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 550);
  for (const meter of meters) meter.step();
  now.mockRestore();
  for (const meter of meters) meter.clear();
  expect(written).toEqual({ true: "\r\u001b[Kchecking 2/3\r\u001b[K", false: "checking 2/3\n" });
});
