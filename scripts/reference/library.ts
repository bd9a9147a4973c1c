import ts from "typescript";
import { commentOf, nodesIn, parsed } from "./declarations.js";
import { code, plainText, splitDefault, table } from "./tables.js";

/** Each function that the package exports: its import path, and its file. */
const FUNCTIONS = [
  ["tokentape", "index.ts"],
  ["tokentape/vitest", "api/vitest.ts"],
  ["tokentape/jest", "api/jest.ts"],
  ["tokentape/playwright", "api/playwright.ts"],
  ["tokentape/summary", "api/summary.ts"],
] as const;

/** A heading, and then the declarations whose members it lists, as `file name`. */
const SECTIONS: readonly (readonly [heading: string, ...declarations: string[]])[] = [
  ["`TapeScope` and `RemoteScope`", "api/tape-scope.ts AnyScope"],
  ["`Tape`", "api/tape.ts Tape"],
  ["`TapeOptions`", "api/tape.ts TapeOptions"],
  ["`ConnectOptions`", "api/connect.ts ConnectOptions"],
  ["`ScopeOptions`", "api/tape-scope.ts ScopeOptions"],
  ["`RemoteScopeOptions`", "api/tape-scope.ts RemoteScopeOptions"],
  ["`CloseOptions`", "api/tape-scope.ts CloseOptions"],
  ["`RunnerOptions`", "api/runner-server.ts RunnerOptions"],
  ["Vitest's fixtures", "api/vitest.ts TapeFixtures"],
  ["`TapeTestOptions`", "api/playwright.ts TapeTestOptions"],
  ["`Interception`", "api/intercept/intercept.ts Interception"],
  [
    "`LoggedRequest`",
    "log/record.ts RequestRecord",
    "core/prompt-summary.ts PromptSummary",
    "api/logged-request.ts LoggedRequest",
  ],
  ["`LoggedAnswer`", "log/record.ts LoggedAnswer"],
  ["`MissCause`", "changes/miss-cause.ts MissCause"],
  ["`RuleRequest`", "scopes/rule-request.ts RuleRequest", "core/prompt-summary.ts PromptSummary"],
  ["`Verdict`", "scopes/verdict.ts Verdict"],
  ["`SweepOptions`", "sweep/options.ts SweepOptions"],
  ["`SweepReport`", "sweep/report.ts SweepReport"],
  ["`SweepRun`", "sweep/report.ts SweepRun", "sweep/report.ts Tried"],
  ["`UnjudgedRun`", "sweep/report.ts UnjudgedRun", "sweep/report.ts Tried"],
  ["`Clock`", "core/clock.ts Clock"],
];

/** Where the members of an extended type are listed. */
const LINKS: Readonly<Record<string, string>> = {
  ConfigInput: "[the server's options](options.md#the-server)",
  ScopeSettings: "[a scope's settings](options.md#a-scope)",
  TapeScope: "[a scope's members](#tapescope-and-remotescope)",
  ...Object.fromEntries(
    ["TapeOptions", "ConnectOptions", "ScopeOptions"].map((name) => [
      name,
      `[${code(name)}](#${name.toLowerCase()})`,
    ]),
  ),
};

type Shape = ts.InterfaceDeclaration | ts.ClassDeclaration;
const isShape = (node: ts.Node): node is Shape =>
  ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node);

function shapeAt(place: string): Shape {
  const [file = "", name] = place.split(" ");
  const shape = nodesIn(parsed(file), isShape).find((found) => found.name?.text === name);
  if (!shape) throw new Error(`src/${file} declares no ${name}`);
  return shape;
}

function callOf({ name, parameters }: ts.SignatureDeclaration): string {
  const given = parameters.map(
    (one) =>
      (ts.isIdentifier(one.name) ? one.name.text : "options") +
      (one.questionToken || one.initializer ? "?" : ""),
  );
  return `${name?.getText()}(${given.join(", ")})`;
}

function isPublic(member: ts.TypeElement | ts.ClassElement): boolean {
  const isPrivate = ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private;
  return !!member.name && ts.isIdentifier(member.name) && !isPrivate && ts.getJSDocTags(member).length === 0;
}

function* section(heading: string, shapes: readonly Shape[]): Generator<string> {
  const [first] = shapes as [Shape];
  const bases = (first.heritageClauses ?? []).flatMap(({ types }) =>
    types.flatMap((base) => LINKS[base.expression.getText()] ?? []),
  );
  yield `## ${heading}`;
  yield [plainText(commentOf(first)), bases.length > 0 && `It has ${bases.join(" and ")}, and these:`]
    .filter(Boolean)
    .join(" ");
  const members = shapes.flatMap((shape) => [...shape.members].filter(isPublic));
  const rows = members.map((member) => [
    code(ts.isFunctionLike(member) ? callOf(member) : member.name?.getText()),
    ...splitDefault(commentOf(member)),
  ]);
  yield table(["Member", "Meaning", "Default"], rows);
}

export function* library(): Generator<string> {
  yield "# The library";
  yield "An editor shows these same comments, with the exact types. `Rule`, `When` and `RuleReply` are described under [rules](rules.md), `Fault` and `Aim` under [faults](faults.md), and `ScopeSettings` under [options](options.md#a-scope). A `Format` is one of those that [a provider](providers.md) speaks. A mistake in what you give the library is thrown as a `TapeError`.";
  const functions = FUNCTIONS.flatMap(([path, file]) =>
    nodesIn(parsed(file), ts.isFunctionDeclaration)
      .filter((found) => ts.getCombinedModifierFlags(found) & ts.ModifierFlags.Export)
      .map((found) => {
        const isDefault = ts.getCombinedModifierFlags(found) & ts.ModifierFlags.Default;
        return [
          code(path),
          isDefault ? "the default export" : code(callOf(found)),
          plainText(commentOf(found)),
        ];
      }),
  );
  yield table(["From", "Function", "Meaning"], functions);
  yield "`startTape` gives a [`Tape`](#tape), and `connectTape` a `RemoteScope`. On a `TapeScope`, calls that change it can be chained. On a `RemoteScope`, whatever asks the server returns a promise, and conditions and replies must be data.";
  for (const [heading, ...places] of SECTIONS) yield* section(heading, places.map(shapeAt));
}
