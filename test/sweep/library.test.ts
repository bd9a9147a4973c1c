import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as catalogue from "../../src/faults/catalogue.js";
import { cassetteFiles, scratchFolder } from "../support/folders.js";
import { ask, chat, post, tapeFor } from "../support/http.js";
import { SSE, startUpstream } from "../support/upstream.js";
import { careful, clientOf, naive, reproduce, streamed } from "./clients.js";

const TRUNCATE = { faults: [{ type: "truncate", after: 2 }] };
const typesOf = (runs) => [...new Set(runs.map(({ fault }) => fault.type))].sort();
const scripted = async (options = {}) => (await tapeFor(options)).reply("one two three four");

async function expectToReproduce(tape, report, subject) {
  expect(report.findings).not.toEqual([]);
  for (const finding of report.findings)
    expect(await reproduce(tape, finding, subject)).toEqual(finding.result);
}

describe("what is tried", () => {
  test("every kind of fault, but none that a Chat client could not detect", async () => {
    const tape = await scripted();
    const report = await tape.sweep((scope) => careful(scope));
    const undetectable = ["drop", "duplicate", "swap"];
    expect(typesOf(report.runs)).toEqual(
      Object.keys(catalogue)
        .filter((type) => !undetectable.includes(type))
        .sort(),
    );
    expect(report).toMatchObject({ ok: true, unjudged: [], expected: "one two three four" });
    const statuses = report.runs.filter(({ fault }) => fault.type === "status");
    expect(Object.fromEntries(statuses.map(({ fault, outcome }) => [fault.status, outcome]))).toEqual({
      401: "raised",
      429: "recovered",
      500: "recovered",
      502: "recovered",
      503: "recovered",
    });
    expect(tape.requests).toEqual([]);
    expect(tape.state.children.size).toBe(0);

    const asked = await tape.sweep((scope) => careful(scope), { faults: undetectable, skip: ["swap"] });
    expect(asked.runs.map(({ result }) => result)).toEqual(["one two four", "one two three three four"]);
  });

  test("every event, if asked", async () => {
    const report = await (await scripted()).sweep((scope) => naive(scope), {
      faults: ["truncate"],
      positions: "every",
    });
    expect(report.runs.map(({ fault }) => fault.after)).toEqual([0, 1, 2, 3, 4, 5, 6]);
    expect(report.findings.map(({ result }) => result)).toEqual(["", "", "one", "one two", "one two three"]);
  });

  test("on plain JSON, only an answer that stops short gets past the SDK", async () => {
    const tape = await scripted();
    const subject = async (scope) =>
      (await clientOf(scope).chat.completions.create(ask("Hi"))).choices[0].message.content;
    const report = await tape.sweep(subject);
    expect(typesOf(report.findings)).toEqual(["filter", "length"]);
    expect(typesOf(report.runs)).toEqual(expect.arrayContaining(["truncate", "malformed", "reset", "split"]));
    expect(report.unjudged).toEqual([]);
    await expectToReproduce(tape, report, subject);
  });

  test("the gap between two tool calls, where what has come is valid", async () => {
    const tape = await tapeFor();
    tape.reply({ toolCalls: ["Oslo", "Lima"].map((city) => ({ name: "forecast", arguments: { city } })) });
    const report = await tape.sweep(
      async (scope) => {
        const calls = [];
        for await (const { choices } of await clientOf(scope).chat.completions.create(
          ask("Hi", { stream: true }),
        ))
          for (const call of choices[0]?.delta.tool_calls ?? [])
            calls[call.index] = (calls[call.index] ?? "") + call.function.arguments;
        return calls.map((call) => JSON.parse(call).city);
      },
      { faults: ["length"] },
    );
    expect(report.findings.map(({ result }) => result)).toEqual([["Oslo"]]);
  });

  test("no clean end in a stream that has no terminal event to miss", async () => {
    const upstream = await startUpstream((response) =>
      response.writeHead(200, SSE).end("data: a\n\ndata: b\n\n"),
    );
    const cassettes = scratchFolder();
    const subject = async ({ url }) => (await post(`${url}/other/feed`, {})).text();
    await subject(await tapeFor({ cassettes, record: "other", upstream: upstream.url }));
    const report = await (await tapeFor({ cassettes })).sweep(subject);
    expect(typesOf(report.runs)).toContain("disconnect");
    expect(typesOf(report.runs)).not.toContain("truncate");
  });
});

describe("several requests", () => {
  test("concurrent ones are struck by content, in any order of arrival", async () => {
    const tape = (await tapeFor()).reply(({ body }) => `user ${body.user} it is`);
    let runs = 0;
    const subject = (scope) => {
      const late = runs++ % 3;
      const asks = [
        ["Hi", "a"],
        ["Hi", "b"],
        ["Bye", "c"],
      ];
      return Promise.all(
        asks.map(async ([prompt, user], index) => {
          await sleep(index === late ? 20 : 0);
          return naive(scope, prompt, { fields: { user } });
        }),
      );
    };
    const report = await tape.sweep(subject, TRUNCATE);
    expect(report.findings.map(({ result }) => result.indexOf("user")).sort()).toEqual([0, 1, 2]);
    expect(String(report)).toContain('tape.fail({ type: "truncate", after: 2 }, { prompt: "Bye" })');
    await expectToReproduce(tape, report, subject);
  });

  test.for([
    ["equal ones by their turn", () => ({})],
    ["ones that change from run to run by their turn", () => ({ fields: { user: `${Math.random()}` } })],
  ])("%s", async ([, options]) => {
    const tape = await scripted();
    const subject = async (scope) => [
      await naive(scope, "Hi", options()),
      await naive(scope, "Hi", options()),
    ];
    const report = await tape.sweep(subject, TRUNCATE);
    expect(report.findings.map(({ result }) => result.indexOf("one"))).toEqual([0, 1]);
    await expectToReproduce(tape, report, subject);
  });

  test("any prompts give lines that reproduce", async () => {
    const tape = await scripted();
    const prompt = fc.string({
      unit: fc.constantFrom(..."ab\"'\\\n`$\u2028\u001b😀"),
      minLength: 1,
      maxLength: 50,
    });
    const property = fc.asyncProperty(fc.array(prompt, { minLength: 2, maxLength: 3 }), async (prompts) => {
      const subject = async (scope) => {
        const answers = [];
        for (const content of prompts) answers.push(await naive(scope, content));
        return answers;
      };
      const report = await tape.sweep(subject, TRUNCATE);
      expect(report.findings.map(({ result }) => result.indexOf("one"))).toEqual([...prompts.keys()]);
      expect(String(report)).not.toContain("\u001b");
      await expectToReproduce(tape, report, subject);
    });
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });

  test("half an answer that is passed on is wrong, though no cassette has that request", async () => {
    const provider = await tapeFor();
    const cassettes = scratchFolder();
    const recording = await tapeFor({ cassettes, record: "openai", upstream: `${provider.url}/openai` });
    const tape = recording.scope({ folder: "chain" });
    const subject = async (scope) => careful(scope, `Translate: ${await naive(scope, "Hi")}`);
    await expect(tape.sweep(subject)).rejects.toThrow("never goes live");
    expect(provider.requests).toEqual([]);

    await subject(tape);
    const report = await tape.sweep(subject, TRUNCATE);
    expect(report.runs.map(({ outcome }) => outcome)).toEqual(["wrong", "raised"]);
    expect(provider.requests).toHaveLength(2);
    expect(cassetteFiles(cassettes)).toHaveLength(2);
    await expectToReproduce(await tapeFor({ cassettes }), report, subject);
  });
});

describe("outcomes", () => {
  test("an error under a harmless fault is a finding", async () => {
    const tape = await scripted();
    const subject = async (scope) => {
      const body = await (await chat(scope, ask("Hi", { stream: true }))).text();
      return body
        .split("\n\n")
        .filter((frame) => frame && frame !== "data: [DONE]")
        .map((frame) => JSON.parse(frame.slice(6)));
    };
    const report = await tape.sweep(subject, { faults: ["stall", "reframe", "split"] });
    expect(report.findings.map(({ fault, outcome }) => [fault.style ?? fault.type, outcome])).toEqual(
      ["stall", "ids", "comments", "no-space", "crlf"].map((name) => [name, "raised"]),
    );
    for (const finding of report.findings)
      await expect(reproduce(tape, finding, subject)).rejects.toThrow(SyntaxError);
  });

  test("code that waits for an ending that never comes is hung, and is told to stop", async () => {
    const signals = [];
    const report = await (await scripted()).sweep(
      async (scope, signal) => {
        signals.push(signal);
        const { text, finish } = await streamed(scope, "Hi");
        return finish ? text : new Promise(() => {});
      },
      { ...TRUNCATE, deadlineMs: 100 },
    );
    expect(report).toMatchObject({ ok: false, runs: [{ outcome: "hung" }] });
    expect(signals.every(({ aborted }) => aborted)).toBe(true);
  });

  test("a blocked process, or one slow run, is no hang", async () => {
    let runs = 0;
    const report = await (await scripted()).sweep(
      async (scope) => {
        const run = ++runs;
        const text = await careful(scope);
        if (run === 3) await new Promise(() => {});
        if (run > 3) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
        await sleep(30);
        return text;
      },
      { faults: ["coalesce"], deadlineMs: 200 },
    );
    expect(report.runs).toMatchObject([{ outcome: "recovered" }]);
  });

  test("endless waits are tried once the caller says how soon to give up", async () => {
    const tape = await scripted();
    const options = { faults: ["stall", "delay"], giveUpMs: 1000 };
    const [patient, timed] = await Promise.all([
      tape.sweep((scope) => careful(scope), { ...options, giveUpMs: 50 }),
      tape.sweep((scope) => careful(scope, "Hi", { signal: AbortSignal.timeout(1000) }), options),
    ]);
    expect(patient.runs.map(({ outcome }) => outcome).join(" ")).toBe(
      "recovered hung hung hung recovered hung",
    );
    expect(timed.runs.map(({ outcome }) => outcome).join(" ")).toBe(
      "recovered raised raised raised recovered raised",
    );
    expect(timed.ok).toBe(true);
  });

  test("a fault that never struck is not recovered from", async () => {
    const tape = await scripted();
    const late = { type: "truncate", after: 99 };
    const report = await tape.sweep((scope) => naive(scope), { faults: [late, "coalesce"] });
    expect(typesOf(report.runs)).toEqual(["coalesce"]);
    expect(report.unjudged).toMatchObject([{ fault: late, reason: "the fault never struck" }]);
    await expect(tape.sweep((scope) => naive(scope), { faults: [late] })).rejects.toThrow(
      "no run could be judged",
    );
  });

  test("unjudged runs fail a sweep and say what to do, unless a baseline accepts them", async () => {
    const tape = await scripted();
    let runs = 0;
    let cached = "";
    const caching = async (scope) => {
      if (++runs <= 3) cached = await naive(scope);
      return cached;
    };
    const sweep = (options) => {
      runs = 0;
      return tape.sweep(caching, { faults: ["coalesce", "reframe"], concurrency: 1, ...options });
    };
    const report = await sweep({});
    expect([report.ok, report.findings, report.runs.length]).toEqual([false, [], 1]);
    expect(report.unjudged[0].reason).toBe("it made no request to its own scope");
    expect(String(report)).toMatch(
      /fails on \d+ unjudged runs.*\n.*scope.baseURL\(provider\), or set concurrency to 1/,
    );

    const baseline = join(scratchFolder(), "known.json");
    expect((await sweep({ baseline, updateBaseline: true })).ok).toBe(true);
    expect((await sweep({ baseline })).ok).toBe(true);
    expect((await sweep({ baseline, faults: ["coalesce", "split"] })).ok).toBe(false);
  });

  test("the caller's comparison decides", async () => {
    const compare = async (expected, actual, { isHarmless }) =>
      actual.finish === "stop" ? actual.text === expected.text : !isHarmless;
    const misreadsCrlf = async (scope) => {
      const answer = await streamed(scope, "Hi");
      return scope.requests[0].faults[0]?.type === "reframe" ? { ...answer, finish: null } : answer;
    };
    const report = await (await scripted()).sweep(misreadsCrlf, {
      faults: ["length", { type: "reframe", style: "crlf" }],
      compare,
    });
    expect(report.runs).toMatchObject([{ outcome: "recovered" }, { outcome: "wrong" }]);
  });
});

test("the report prints as a table, with no secret in it", async () => {
  const key = "sk-proj-abcdefghijklmnopqrstuvwxyz0123456789";
  const tape = await scripted({ env: { OPENAI_API_KEY: key } });
  const subject = async (scope) => [key, await naive(scope, `${key} one`), await naive(scope, `${key} two`)];
  const report = await tape.sweep(subject, TRUNCATE);
  expect(inspect(report)).toBe(String(report));
  expect(String(report)).toMatch(
    /^2 findings in 2 runs over 2 requests: 0 recovered, 0 raised, 2 wrong, 0 hung\./,
  );
  expect(report + JSON.stringify(report)).not.toContain(key.slice(12, 22));
  await expectToReproduce(tape, report, subject);
});

test("it keeps to its concurrency, tells its progress, and can be stopped", async () => {
  const tape = await scripted();
  const stop = new AbortController();
  const seen = [];
  let [open, most] = [0, 0];
  const subject = (scope) => {
    most = Math.max(most, ++open);
    return naive(scope).finally(() => open--);
  };
  const onProgress = ({ done }) => seen.push(done) === 4 && stop.abort(new Error("enough"));
  await expect(tape.sweep(subject, { concurrency: 2, onProgress, signal: stop.signal })).rejects.toThrow(
    "enough",
  );
  expect([most, seen.slice(0, 4)]).toEqual([2, [0, 1, 2, 3]]);
  await expect.poll(() => tape.state.children.size).toBe(0);
});

test.for([
  ["no request arrived", () => "nothing asked", {}],
  ["fails with no fault: broken", () => Promise.reject(new Error("broken")), {}],
  ["two runs with no fault differ", async (scope) => (await naive(scope)) + Math.random(), {}],
  ["there is no result", async (scope) => void (await naive(scope)), {}],
  ["give it a function", undefined, {}],
  ["deadline: unknown key; the valid ones are deadlineMs", naive, { deadline: 1 }],
  ["concurrency", naive, { concurrency: 0 }],
  ['"truncate"', naive, { faults: ["truncated"] }],
  [
    "none of the chosen faults",
    (scope) => naive(scope),
    { faults: [{ type: "quirk", name: "changing-item-ids" }] },
  ],
])("it refuses: %s", async ([message, subject, options]) => {
  await expect((await scripted()).sweep(subject, options)).rejects.toThrow(message);
});
