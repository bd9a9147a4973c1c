import { readdirSync, readFileSync } from "node:fs";
import ts from "typescript";
import { expect, test } from "vitest";
import { BUILT_IN } from "../../src/providers/built-in.js";

const KNOWING = /^(?:protocols|providers)\//;
/** Tables of what other programs write, and the examples that are shown to people. */
const DATA_FILES = [
  "cli/examples.ts",
  "core/agent-boilerplate.ts",
  "inspector/examples.ts",
  "surroundings/patterns.ts",
  "upkeep/import/aimock.ts",
  "upkeep/import/vcr-py.ts",
];
/** The project's own words for finishes and hosted tools, and zod's for two errors. A format happens to share them. */
const OWN_WORDS = new Set([
  ...["tool_calls", "content_filter", "pause_turn"],
  ...["web_search", "web_fetch", "file_search", "code_execution", "image_generation"],
  ...["invalid_type", "invalid_union"],
]);
const SNAKE_CASE = /\b[a-z]+(?:_[a-z]+)+\b/g;
const CAMEL_CASE_FIELDS =
  /\b(?:systemInstruction|function(?:Call|Response|Declarations)|(?:generation|tool|inference)Config|inlineData|usageMetadata|toolUse|thoughtSignature|contentBlock\w*)\b/g;

/** A file's names, texts and patterns. Comments and the descriptions of options are for people, and may name anything. */
function wordsOf(source) {
  const words = [];
  const visit = (node) => {
    if (ts.isCallExpression(node) && node.expression.name?.text === "describe") return visit(node.expression);
    if (typeof node.text === "string" && !ts.isSourceFile(node)) words.push(node.text);
    ts.forEachChild(node, visit);
  };
  visit(
    ts.createSourceFile(
      "any.tsx",
      source,
      ts.ScriptTarget.Latest,
      false,
      /<\/\w/.test(source) ? undefined : ts.ScriptKind.TS,
    ),
  );
  return words.join("\n");
}

const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((name) => name.replaceAll("\\", "/"))
  .filter((name) => /\.tsx?$/.test(name));
const read = (name) => readFileSync(`src/${name}`, "utf8");
const fields = new Set(
  files.filter((name) => KNOWING.test(name)).flatMap((name) => read(name).match(SNAKE_CASE) ?? []),
);
// One host's name is an ordinary word.
const providers = new RegExp(
  BUILT_IN.map(({ name }) => (name === "together" ? "^together$" : `(?<![a-z])${name}(?![a-z])`)).join("|"),
  "gim",
);

function namedIn(source) {
  const words = wordsOf(source);
  const snakeCase = words.match(SNAKE_CASE)?.filter((word) => fields.has(word) && !OWN_WORDS.has(word));
  return [
    ...new Set(
      [words.match(providers), snakeCase, words.match(CAMEL_CASE_FIELDS)].flatMap((found) => found ?? []),
    ),
  ];
}

test("only protocols, providers and data files name a provider or a format's field", () => {
  const others = files.filter((name) => !KNOWING.test(name) && !DATA_FILES.includes(name));
  expect(others.flatMap((name) => namedIn(read(name)).map((word) => `${name}: ${word}`))).toEqual([]);
  expect(DATA_FILES.filter((name) => !files.includes(name))).toEqual([]);
});

test("the search finds them in names, texts and patterns, and not in comments", () => {
  const source =
    'if (name === "openai") body.max_tokens ??= /inlineData/.test(path + "/azure"); // as on Bedrock';
  expect(namedIn(source)).toEqual(["openai", "azure", "max_tokens", "inlineData"]);
});
