import fc from "fast-check";
import { expect, test } from "vitest";
import { readLabels } from "../../src/generator/labels.js";
import { compose, textOf } from "./support.js";

const FORMS = {
  code: /^```\w+\n[\s\S]+\n```$/m,
  table: /^\| .+ \|\n\| --- .+\|\n\| /m,
  headings: /^## \w/m,
  list: /^(?:-|1\.) \*\*Scope:\*\* [A-Z]/m,
  links: /\[[^\]]+\]\(https:\/\/\w+\.example\.invalid\/\S*\)/,
};
const formsOf = (text) => Object.keys(FORMS).filter((form) => FORMS[form].test(text));
const under = (system, text) => ({
  messages: [
    { role: "system", text: system },
    { role: "user", text },
  ],
});

test.each([
  ["Explain React hooks with code and a table", "code table"],
  ["Write a Rust function that sorts", "code"],
  ["Compare Oslo and Bergen in a table, with headings and links", "table headings links"],
  ["Give me the steps to bake bread", "list"],
  ["How do I reverse a string in JavaScript?", "code"],
  ["Give me 5 tips for sleep", "list"],
  ["Show me some Markdown", "code table headings list links"],
  ["Explain closures with a table but no code", "table"],
  ["Explain closures in 200 words, with a code example", "code"],
  ["What is the zip code of Oslo? Book a table for two.", ""],
  ["Describe a table in one sentence", ""],
])("%j gets %j", (ask, forms) => {
  expect(formsOf(textOf(compose({ ask }))).join(" ")).toBe(forms);
});

test("the language, the count and the system prompt are followed", () => {
  expect(textOf(compose({ ask: "Show SQL code for totals" }))).toContain("```sql\n");
  expect(textOf(compose({ ask: "List 7 fruits" })).match(/^- /gm)).toHaveLength(7);
  expect(textOf(compose({ ask: "Explain it in five steps" })).match(/^\d\. /gm)).toHaveLength(5);
  expect(formsOf(textOf(compose(under("Always answer with a table.", "Oslo?"))))).toEqual(["table"]);
  expect(formsOf(textOf(compose(under("Never use tables.", "Oslo?"))))).toEqual([]);
});

test.each([
  ["Answer with one word: positive or negative", "positive|negative"],
  ["Is this review positive or negative? Answer in one word.", "positive|negative"],
  [
    "Classify the sentiment as positive, negative, or neutral: I like cats or dogs",
    "positive|negative|neutral",
  ],
  ['Reply with only "YES" or "NO". Is Oslo cold?', "YES|NO"],
  ["Is Oslo cold? Answer yes or no.", "yes|no"],
  ["True or false: Oslo is cold", "True|false"],
  ["Is Oslo cold? (yes/no)", "yes|no"],
  ["Respond with exactly one of: billing, tech support, other.", "billing|tech support|other"],
  [
    "Categorize the ticket into one of the following categories:\n- bug\n- feature_request\n\nIt broke",
    "bug|feature_request",
  ],
  ["Classify this email (spam/ham). Win money!", "spam|ham"],
  ["Sentiment (positive/negative/neutral): I hate it", "positive|negative|neutral"],
  ['Your answer must be either "approve" or "reject".', "approve|reject"],
  ["Choose one: red, green, blue", "red|green|blue"],
  ["Reply with the word PONG", "PONG"],
  ["Say only OK", "OK"],
  ["Output only A, B, C or D", "A|B|C|D"],
  ["One word only, cat or dog: which barks?", "cat|dog"],
  ["Return 'safe' or 'unsafe' and nothing else", "safe|unsafe"],
])("%j gets one of %s", (ask, allowed) => {
  expect(readLabels(ask).join("|")).toBe(allowed);
  for (const seed of ["a", "b", "c"]) {
    expect(allowed.split("|")).toContain(textOf(compose({ ask, seed })));
    expect(allowed.split("|")).toContain(textOf(compose({ ...under(ask, "I love it"), seed })));
  }
});

test.each([
  "Should I learn Python or Rust?",
  "Reply with a joke or a poem",
  "Reply with only JSON.",
  "Help me choose between Python and Rust for a new service",
  "Your answer should be short, clear and friendly.",
  "Answer clearly, briefly.",
  "Answer questions about billing or shipping.",
  "What should I say to my boss or my team?",
  "Answer in English or French.",
  "Return errors or warnings to the caller as they come",
])("%j lists no labels", (ask) => {
  expect(readLabels(ask)).toBeUndefined();
});

test("any mix of cues gets text, with its fences closed", () => {
  const words = fc.constantFrom(
    ..."answer one word or , : code table list 999 no markdown classify as \n- é".split(" "),
  );
  fc.assert(
    fc.property(fc.array(words, { maxLength: 40 }), (ask) => {
      const text = textOf(compose({ ask: ask.join(" ") }));
      return text !== "" && text.split("```").length % 2 === 1;
    }),
    { seed: 1 },
  );
});
