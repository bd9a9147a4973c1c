import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { testRunnerIn } from "../../src/cli/sweep/test-runner.js";
import { INTERFACES } from "../scopes/interfaces.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { openaiFor, said } from "../support/targets.js";

const model = "gpt-test";
const search = (query) => ({ toolCalls: [{ name: "search", arguments: { query } }] });
const STEPS = [search("the first thing"), search("the second thing"), "Both things were found at last."];
const BROKEN = { faults: ["truncate", "error", "length"] };

/** What a stream delivered, and whether it came to a natural end. */
async function complete(scope, messages, stream = true) {
  const { completions } = openaiFor(scope, "openai").chat;
  if (!stream) {
    const { content, tool_calls } = (await completions.create({ model, messages })).choices[0].message;
    return { text: content ?? "", call: tool_calls?.[0], isWhole: true };
  }
  const got = { text: "", call: undefined, isWhole: false };
  try {
    for await (const {
      choices: [choice],
    } of await completions.create({ model, messages, stream })) {
      const [fragment] = choice?.delta?.tool_calls ?? [];
      got.text += choice?.delta?.content ?? "";
      if (fragment?.id) got.call = { id: fragment.id, type: "function", function: { ...fragment.function } };
      else if (fragment) got.call.function.arguments += fragment.function.arguments;
      got.isWhole ||= ["stop", "tool_calls"].includes(choice?.finish_reason);
    }
  } catch {
    // What came so far is kept.
  }
  return got;
}

/** An agent that never takes half an answer. `again` adds to the messages before it asks again. */
function agent(again, { fallsBack = false } = {}) {
  return async (scope) => {
    const messages = [{ role: "system", content: `It is now ${performance.now()}.` }, ...said("Find both")];
    const queries = [];
    let stream = true;
    for (;;) {
      const { text, call, isWhole } = await complete(scope, messages, stream);
      stream = isWhole || !fallsBack;
      if (!isWhole) again(messages, text, call);
      else if (!call) return { queries, text };
      else {
        queries.push(JSON.parse(call.function.arguments).query);
        const content = `Found in ${Math.random()} s`;
        messages.push(
          { role: "assistant", tool_calls: [call] },
          { role: "tool", tool_call_id: call.id, content },
        );
      }
    }
  };
}

const RETRIES = {
  "as it was": agent(() => {}),
  "with no stream": agent(() => {}, { fallsBack: true }),
  "with half the answer and a nudge": agent((messages, text) =>
    messages.push({ role: "assistant", content: text || "…" }, ...said("Go on.")),
  ),
  "with a nudge in its message": agent((messages) => {
    const last = messages.at(-1);
    messages[messages.length - 1] = {
      ...last,
      content: last.role === "user" ? `${last.content}. Once more.` : last.content,
    };
  }),
  "with an error result": agent((messages, _text, call) => {
    if (call)
      messages.push(
        { role: "assistant", tool_calls: [call] },
        { role: "tool", tool_call_id: call.id, content: "Invalid JSON" },
      );
  }),
};

const pipeline = (next) => async (scope) => {
  const { text } = await complete(scope, said("Write a line"));
  return (await complete(scope, next(text), false)).text;
};

describe.each(INTERFACES)("through $name", ({ open }) => {
  test.each(Object.keys(RETRIES))("an agent that asks again %s has no finding", async (way) => {
    const { tape } = await open();
    await tape.script(STEPS);
    const report = await tape.sweep(RETRIES[way], BROKEN);
    expect([report.findings, report.unjudged], String(report)).toEqual([[], []]);
    expect(new Set(report.runs.map(({ outcome }) => outcome))).toEqual(new Set(["recovered"]));
    expect(report.expected.text).toBe(STEPS[2]);
    expect(report.requests.map((label) => label.replace(/.*"/, ""))).toEqual([
      "",
      ", turn 2, after search",
      ", turn 3, after search",
    ]);
    await tape.verify();
  });

  test.each([
    ["a new prompt", (text) => said(`Translate this: ${text}`)],
    ["a prompt made from it", (text) => said(`Translate this: ${text.toUpperCase()}`)],
    [
      "the next turn",
      (text) => [...said("Write a line"), { role: "assistant", content: text }, ...said("Translate it")],
    ],
  ])("half an answer passed on in %s is wrong, though a rule gives the same result", async (_way, next) => {
    const { tape } = await open();
    await tape.reply("Translate", "Une ligne.");
    await tape.reply("Here is a line of some length.");
    const report = await tape.sweep(pipeline(next), { faults: [{ type: "truncate", after: 3 }] });
    expect(report.findings).toMatchObject([
      {
        request: 1,
        outcome: "wrong",
        summary: "passed a damaged answer on, in request 2",
        result: "Une ligne.",
      },
    ]);
  });

  test("a run that cannot be placed is unjudged, and a difference is shown where it is", async () => {
    const { tape } = await open();
    await tape.reply("Write", "Here is a line of some length.");
    const subject = async (scope) => {
      const { text, isWhole } = await complete(scope, said("Write a line"));
      return { steps: [text === "" && !isWhole ? (await complete(scope, said("Apologise"))).text : text] };
    };
    const report = await tape.sweep(subject, {
      faults: [0, 3].map((after) => ({ type: "truncate", after })),
    });
    expect(report.unjudged).toMatchObject([
      { reason: "its request 2 is neither a retry nor a step of the clean run" },
    ]);
    expect(report.findings[0].summary).toBe(
      'gave "Here is" at steps[0], not "Here is a line of some length."',
    );
  });

  test("a hung run is aborted, a thrown error is kept, and a bad subject is refused", async () => {
    const { tape } = await open();
    const failure = new Error("mine");
    let aborts = 0;
    const subject = async (scope, signal) => {
      const { text, isWhole } = await complete(scope, said("Hi"));
      if (isWhole) return new Map([["text", text]]);
      if (text === "") throw failure;
      return new Promise(() => signal.addEventListener("abort", () => aborts++));
    };
    const faults = [0, 3].map((after) => ({ type: "truncate", after }));
    const { runs, expected } = await tape.sweep(subject, { faults, deadlineMs: 200 });
    expect(runs).toMatchObject([{ outcome: "raised", error: failure }, { outcome: "hung" }]);
    expect(expected).toBeInstanceOf(Map);
    await expect.poll(() => aborts).toBe(2);
    await expect(tape.sweep(() => "no request")).rejects.toThrow("no request arrived");
  });

  test("a baseline accepts known findings, and fails on new ones", async () => {
    const { tape } = await open();
    const folder = scratchFolder();
    const baseline = join(folder, "known.json");
    const sweep = (options) =>
      tape.sweep(async (scope) => (await complete(scope, said("Hi"))).text, {
        baseline,
        faults: ["length"],
        ...options,
      });
    await expect(sweep()).rejects.toThrow("there is no baseline");
    expect(existsSync(baseline)).toBe(false);
    expect((await sweep({ updateBaseline: true })).ok).toBe(true);
    const {
      findings: [{ fault, ...rest }],
    } = JSON.parse(readFileSync(baseline, "utf8"));
    const edited = { findings: [{ note: "mine", fault: { after: fault.after, type: fault.type }, ...rest }] };
    writeFile(folder, "known.json", `\uFEFF${JSON.stringify(edited, null, 8).replaceAll("\n", "\r\n")}`);
    expect(String(await sweep())).toMatch(/^No new findings \(1 known\)/);
    const wider = await sweep({ faults: ["length", "filter"] });
    expect([wider.ok, ...new Set(wider.findings.map((finding) => finding.fault.type))]).toEqual([
      false,
      "filter",
    ]);
    await sweep({ updateBaseline: true });
    expect(readFileSync(baseline, "utf8")).toContain('"note": "mine"');
    writeFile(folder, "known.json", { findings: [{}] });
    await expect(sweep()).rejects.toThrow("known.json: findings[0].request: is required");
  });
});

test("on cassettes too, a retry with a new body gets the clean answer", async () => {
  const provider = (await tapeFor()).script(STEPS);
  const cassettes = scratchFolder();
  const match = { mask: [/\d+\.\d+/] };
  const subject = RETRIES["with half the answer and a nudge"];
  const recorder = await tapeFor({ cassettes, match, record: "openai", upstream: `${provider.url}/openai` });
  await subject(recorder);
  await recorder.close();
  const report = await (await tapeFor({ cassettes, match })).sweep(subject, BROKEN);
  expect([report.findings, report.unjudged], String(report)).toEqual([[], []]);
});

test("a tool that runs with damaged arguments is wrong, in any turn", async () => {
  const tape = (await tapeFor()).script(STEPS);
  const report = await tape.sweep(async (scope) => (await RETRIES["as it was"](scope)).text, {
    faults: [{ type: "drop", after: 6 }],
  });
  expect(report.findings.slice(0, 2).map(({ summary }) => summary)).toEqual([
    'ran a damaged call before request 2: search {"query":"the thing"}',
    'ran a damaged call before request 3: search {"query":"the thing"}',
  ]);
});

test.each([
  ["a prefill", []],
  ["a nudge", said("Go on from there.")],
])("a client that asks for the rest with %s, and joins the two, has no finding", async (_way, nudge) => {
  const tape = (await tapeFor()).reply("Here is a line of some length.");
  const joining = (joiner) => async (scope) => {
    const { text, isWhole } = await complete(scope, said("Write a line"));
    if (isWhole) return text;
    const messages = [...said("Write a line"), { role: "assistant", content: text }, ...nudge];
    return text + joiner + (await complete(scope, messages)).text;
  };
  const options = { faults: [{ type: "length", after: 3 }] };
  expect((await tape.sweep(joining(""), options)).runs).toMatchObject([{ outcome: "recovered" }]);
  expect((await tape.sweep(joining("\n"), options)).runs).toMatchObject([{ outcome: "wrong" }]);
});

test.each([
  ["as it is", (text) => `Notes: ${text}`],
  ["changed", (text) => `The notes say: ${text.toUpperCase()}`],
])("half an answer that a tool asked for, and returns %s, is wrong", async (_way, resultOf) => {
  const tape = await tapeFor();
  tape.reply("Write", "Here is a line of some length.").script([search("a line"), "Found."]);
  const subject = async (scope) => {
    const { call } = await complete(scope, said("Find it"), false);
    const content = resultOf((await complete(scope, said("Write a line"))).text);
    const round = [
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content },
    ];
    return (await complete(scope, [...said("Find it"), ...round], false)).text;
  };
  const report = await tape.sweep(subject, { faults: [{ type: "drop", after: 3 }] });
  expect(report.findings).toMatchObject([
    { request: 2, summary: "passed a damaged answer on, in request 3" },
  ]);
});

test("a retry may follow on from the broken response, by its id", async () => {
  const tape = (await tapeFor()).script(["Here is a line of some length.", "Une ligne."]);
  const report = await tape.sweep(
    async (scope) => {
      const { responses } = openaiFor(scope, "openai");
      const ask = async (input, previous_response_id) => {
        const response = await responses.create({ model, input, previous_response_id });
        return response.status === "completed" ? response : ask("Once more, in full.", response.id);
      };
      const line = await ask("Write a line");
      return [line.output_text, (await ask("Translate it", line.id)).output_text];
    },
    { faults: ["length"] },
  );
  expect(report.runs, String(report)).toMatchObject([{ outcome: "recovered" }, { outcome: "recovered" }]);
});

test("half an answer passed on is wrong, though a made-up answer then makes it throw", async () => {
  const tape = await tapeFor();
  tape.reply("Here is a line of some length.", '"Une ligne."').reply("Here is a line of some length.");
  const translate = pipeline((text) => said(`Translate this: ${text}`));
  const report = await tape.sweep(async (scope) => JSON.parse(await translate(scope)), {
    faults: [{ type: "truncate", after: 3 }],
  });
  expect(report.findings).toMatchObject([{ request: 1, outcome: "wrong", error: expect.any(SyntaxError) }]);
});

test.each([
  ["npx vitest run", "vitest"],
  ["node_modules/.bin/jest", "jest"],
  ["uv run python3 -m pytest -q", "pytest"],
  ["npm test", "npm test"],
  ["pnpm run test:unit", "pnpm run test:unit"],
  ["node --no-warnings --test", "node --no-warnings --test"],
  ["go test ./...", "go test"],
  ["node app.js jest", undefined],
  ["npm run testify", undefined],
  ["python3 test.py", undefined],
])("%s starts the test runner %s", (command, runner) => {
  expect(testRunnerIn(command.split(" "))).toBe(runner);
});
