import fc from "fast-check";
import { expect, test } from "vitest";
import { Candidates } from "../../src/matching/candidates.js";
import { Matcher, matchSchema } from "../../src/matching/matcher.js";
import { SentRequest } from "../../src/matching/sent-request.js";
import { PlaceholderWriter } from "../../src/redaction/writer.js";
import { recordedInFor, surroundingsOf } from "../../src/surroundings/surroundings.js";
import { answerOf, ask, chat } from "../support/http.js";
import { operationOf } from "../support/operations.js";
import { answering, recording } from "../support/recording.js";

const PROMPTS = [
  "Hello",
  `Read this. ${"Some words. ".repeat(100)}`,
  "Who is user_2aB3cD4eF5gH6iJ7kL8mN9oP0q?",
  "Who is user_9zY8xW7vU6tS5rQ4pO3nM2lK1j?",
  "Check sk-proj-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm",
  "Check sk-proj-Aa1Bb2Cc3Dd4Ee5Ff6Gg7Hh8Ii9Jj0Kk",
  "Admit patient-000017",
  "Admit patient-000018",
];

const step = fc.record({ prompt: fc.constantFrom(...PROMPTS), times: fc.constantFrom(1, 1, 2, 3) });
const suite = fc.array(
  fc.record({
    // A test has a folder of its own, shares one, or has none.
    folder: fc.constantFrom("own", "shared", undefined),
    // Many tests start alike.
    steps: fc
      .tuple(fc.constantFrom(...PROMPTS.slice(0, 3)), fc.array(step, { maxLength: 3 }))
      .map(([prompt, rest]) => [{ prompt, times: 1 }, ...rest]),
    place: fc.nat(),
  }),
  { minLength: 2, maxLength: 5 },
);

async function run(tape, { folder, steps }, number) {
  const scope = tape.scope({ folder: folder === "own" ? `test-${number}` : folder });
  const messages = [];
  const answers = [];
  for (const { prompt, times } of steps) {
    messages.push({ role: "user", content: prompt });
    for (let time = 0; time < times; time++)
      answers.push(await answerOf(chat(scope, { model: "m", messages })));
    messages.push({ role: "assistant", content: answers.at(-1) });
  }
  return answers;
}

test("each test of a random suite replays alone, and in any order, with the answers that it got live", async () => {
  const property = fc.asyncProperty(suite, fc.boolean(), async (tests, isParallel) => {
    let count = 0;
    // No two live answers are the same, and each repeats what was asked.
    const respond = (response, { json }) =>
      answering(`Answer ${++count} to ${json.messages.at(-1).content.slice(0, 50)}`)(response);
    const { tape, replay } = await recording(respond, {
      redact: [String.raw`patient-\d{6}`, String.raw`user_\w{26}`],
    });
    const live = [];
    for (const [number, one] of tests.entries())
      live.push(isParallel ? run(tape, one, number) : await run(tape, one, number));
    const expected = await Promise.all(live);
    expect(expected.flat().filter((answer) => !answer.startsWith("Answer"))).toEqual([]);

    const shuffled = [...tests.entries()].sort(([, one], [, other]) => one.place - other.place);
    const together = await replay({ speed: "max" });
    for (const [number, one] of shuffled) {
      expect(await run(together, one, number)).toEqual(expected[number]);
      const alone = await replay({ speed: "max" });
      expect(await run(alone, one, number)).toEqual(expected[number]);
      await alone.close();
    }
    await together.close();
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 9),
    numRuns: Number(process.env.RUNS ?? 12),
    endOnFailure: true,
  });
}, 600_000);

const here = surroundingsOf({});
const requestOf = (body) => ({ provider: "openai", method: "POST", path: "/v1/chat/completions", body });
const sentOf = (body) => new SentRequest(requestOf(body), operationOf(requestOf(body)), here);

function indexOf(bodies, matcher) {
  const files = bodies.map(requestOf).map((request) => {
    return {
      isLenient: false,
      request,
      operation: operationOf(request),
      recordedIn: recordedInFor(request),
      daysOfRecording: () => [],
    };
  });
  const candidates = new Candidates(matcher);
  for (const file of files) candidates.add(file);
  return { files, candidates };
}

test("the index never leaves out a file that matches", () => {
  const writer = new PlaceholderWriter();
  const pairs = [
    ...["a", "b", "7", " ", " ", "-", "\n"].map((text) => [text, text]),
    ...["id1", "id2", "two words"].map((value) => [writer.write("data", value), value]),
    [writer.write("credential", "key"), "other"],
    ["[REDACTED]", "x"],
    [" /tmp/tmp.Ab3dEf9hIj/", " /tmp/tmpx7_k2m9q/"],
    ["#1;", "#22;"],
  ];
  const text = fc.array(fc.constantFrom(...pairs), { maxLength: 4 });
  const bodyOf = ({ texts, seed }, side) => {
    const messages = texts.map((parts, index) => ({
      tool_call_id: index ? `call${index}` : undefined,
      content: parts.map((pair) => pair[side]).join(""),
    }));
    return JSON.parse(
      JSON.stringify({
        seed,
        user: side,
        nonce: side,
        messages: side ? [messages[0], ...messages.slice(1).reverse()] : messages,
      }),
    );
  };
  const matcher = new Matcher(matchSchema().parse({ ignore: ["nonce"], mask: [/#\d+;/] }));
  const drafts = fc.array(
    fc.record({ texts: fc.array(text, { minLength: 1, maxLength: 3 }), seed: fc.nat(1) }),
    { minLength: 30, maxLength: 40 },
  );
  let matches = 0;
  fc.assert(
    fc.property(drafts, (all) => {
      const { files, candidates } = indexOf(
        all.map((draft) => bodyOf(draft, 0)),
        matcher,
      );
      for (const sent of all.map((draft) => sentOf(bodyOf(draft, 1)))) {
        const matching = files.filter((file) => matcher.compare(file, sent, () => false));
        const found = candidates.for(sent);
        matches += matching.length;
        expect(matching.filter((file) => !found.includes(file))).toEqual([]);
      }
    }),
    { seed: 4, numRuns: 30 },
  );
  expect(matches).toBeGreaterThan(900);
});

test.each([
  ["their words", (number, write) => `Question ${number} with ${write("credential", "sk-made-up")}`],
  [
    "a word after a temp folder",
    (number, write) => `Read /tmp/tmp${write("", "") ? "x7_k2m9q" : "0a1b2c3d"}/file${number}.txt`,
  ],
])("among 2,000 files that differ only in %s, it leaves a few to compare", async (_name, promptOf) => {
  const writer = new PlaceholderWriter();
  const bodies = Array.from({ length: 2000 }, (_, number) =>
    ask(promptOf(number, (kind, value) => writer.write(kind, value))),
  );
  const { files, candidates } = indexOf(bodies, new Matcher());
  const request = sentOf(ask(promptOf(1234, (_kind, value) => value)));
  let found = candidates.for(request);
  expect(found, "so many are told apart in slices").toBeInstanceOf(Promise);
  while (found instanceof Promise) found = await found.then(() => candidates.for(request));
  expect(found).toContain(files[1234]);
  expect(found.length).toBeLessThan(5);
});
