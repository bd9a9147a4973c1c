import { readdirSync, readFileSync } from "node:fs";
import ts from "typescript";
import { expect, test } from "vitest";

const OPTIONS = [
  "Aim",
  "CloseOptions",
  "ConnectOptions",
  "Fault",
  "Rule",
  "RuleReply",
  "ScopeOptions",
  "ScopeSettings",
  "SweepOptions",
  "TapeOptions",
  "When",
];

const program = ts.createProgram(["dist/index.d.ts"], {
  strict: true,
  types: ["node"],
  module: ts.ModuleKind.NodeNext,
});
const checker = program.getTypeChecker();
const exported = checker.getExportsOfModule(
  checker.getSymbolAtLocation(program.getSourceFile("dist/index.d.ts")),
);

/** Each field that a user can write below a type, with what an editor shows for it. */
function* fieldsOf(type, path, seen) {
  if (seen.has(type)) return;
  seen.add(type);
  const inner = type.isUnion() ? type.types : checker.getIndexInfosOfType(type).map((index) => index.type);
  for (const one of inner) yield* fieldsOf(one, path, seen);
  if (type.isUnion() || type.symbol?.name === "Clock") return;
  for (const field of checker.getPropertiesOfType(type)) {
    const fieldType = checker.getTypeOfSymbol(field);
    const isOurs = field.declarations?.some(
      (node) => !node.getSourceFile().fileName.includes("node_modules"),
    );
    // A field with one possible value only says which kind of object this is.
    if (!isOurs || fieldType.isStringLiteral()) continue;
    const text = ts.displayPartsToString(field.getDocumentationComment(checker));
    yield { path: `${path}.${field.name}`, text, isOptional: Boolean(field.flags & ts.SymbolFlags.Optional) };
    yield* fieldsOf(fieldType, `${path}.${field.name}`, seen);
  }
}

test.each(OPTIONS)("an editor shows the meaning and the default of every field of %s", (name) => {
  const symbol = checker.getAliasedSymbol(exported.find((one) => one.name === name));
  const fields = [...fieldsOf(checker.getDeclaredTypeOfSymbol(symbol), name, new Set())];
  expect(fields).not.toEqual([]);
  const lacking = fields.filter(
    ({ text, isOptional }) => !(isOptional ? /\S.*\sDefault: \S/s : /\S/).test(text),
  );
  expect(lacking.map(({ path }) => path)).toEqual([]);
});

test("the shipped declarations hold none of zod's types", () => {
  const files = readdirSync("dist").filter((name) => /\.d\.c?ts$/.test(name));
  expect(files).toContain("index.d.ts");
  expect(files.filter((name) => /\bzod\b|\$?Zod[A-Z]/.test(readFileSync(`dist/${name}`, "utf8")))).toEqual(
    [],
  );
});
