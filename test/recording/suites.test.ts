import fc from "fast-check";
import { expect, test } from "vitest";
import { answerOf, ask, chat } from "../support/http.js";
import { recording } from "../support/recording.js";
import { JSON_TYPE } from "../support/upstream.js";

/** Made up, and put together here so that no scanner takes this file for a leak. */
const keyOf = (ending) => ["sk", "proj", `Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1J${ending}`].join("-");
const PROMPTS = [
  "Hello",
  "Is it done?",
  "Who is user_2NNEqL2nrIRdJ194ndJqAHwEfxC?",
  "Who is user_2PPFrM3osJSeK205oeKrBIxFgyD?",
  `Use ${keyOf("k0Lm")}`,
  `Use ${keyOf("a7Bc")}`,
];

/** Each step is a new turn of the conversation, or the same request so many times over. */
const steps = fc.array(fc.tuple(fc.constantFrom(...PROMPTS), fc.integer({ min: 1, max: 3 })), {
  minLength: 1,
  maxLength: 3,
});
const suites = fc.array(fc.record({ steps, folder: fc.constantFrom("own", "", "shared") }), {
  minLength: 2,
  maxLength: 5,
});

async function run(server, { steps, folder }, index) {
  const scope = server.scope({ folder: folder === "own" ? `test-${index}` : folder });
  const messages = [];
  const answers = [];
  for (const [content, times] of steps) {
    messages.push({ role: "user", content });
    for (let left = times; left > 0; left--) answers.push(await answerOf(chat(scope, ask("", { messages }))));
    messages.push({ role: "assistant", content: answers.at(-1) });
  }
  return answers;
}

/** No two of its answers are alike, and each repeats the prompt with its secrets. */
function provider() {
  let count = 0;
  return (response, { json }) => {
    const content = `Answer ${++count} to: ${json.messages.at(-1).content}`;
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ choices: [{ message: { content } }] }));
  };
}

test("each test of a random suite replays alone, and in any order, with the answers that it got live", async () => {
  const property = fc.asyncProperty(suites, fc.boolean(), fc.gen(), async (suite, isParallel, generate) => {
    const { tape, replay } = await recording(provider());
    const live = [];
    for (const [index, one] of suite.entries()) {
      live.push(run(tape, one, index));
      if (!isParallel) await live[index];
    }
    const answers = await Promise.all(live);

    const indexes = [...suite.keys()];
    const shuffled = generate(fc.shuffledSubarray, indexes, { minLength: indexes.length });
    for (const order of [shuffled, ...indexes.map((index) => [index])]) {
      const server = await replay({ strict: true });
      for (const index of order) expect(await run(server, suite[index], index)).toEqual(answers[index]);
      await server.close();
    }
  });
  await fc.assert(property, { seed: 9, numRuns: 15 });
});
