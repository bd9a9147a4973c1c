import type { Command } from "commander";
import type * as z from "zod";
import { cassetteSchema } from "../../src/cassettes/format/file-schema.js";
import { EXAMPLES } from "../../src/cli/examples.js";
import { NOTES } from "../../src/cli/notes.js";
import { buildProgram } from "../../src/cli/program.js";
import { HEALTH } from "../../src/control/openapi.js";
import { CONTROL_ROUTES } from "../../src/control/routes.js";
import {
  type Fault,
  faultSchema,
  isHarmless,
  QUIRK_FORMATS,
  suits,
  withholdsAnswer,
} from "../../src/faults/index.js";
import { FORMATS } from "../../src/protocols/index.js";
import { QUIRKS, type QuirkName } from "../../src/protocols/quirks/index.js";
import { aimSchema } from "../../src/scopes/fault-queue.js";
import { ruleSchema } from "../../src/scopes/rule.js";
import { scopeSettingsSchema } from "../../src/scopes/settings.js";
import { configSchema } from "../../src/server/options.js";
import { jsonSchemaOf } from "../../src/support/json-schema.js";
import { library } from "./library.js";
import { limits } from "./limits.js";
import { providers } from "./providers.js";
import { branchesOf, code, fieldTable, plainText, type Schema, sectionsBelow, table } from "./tables.js";

const read = (schema: z.ZodType): Schema => jsonSchemaOf(schema) as Schema;

function without(schema: Schema, ...names: string[]): Schema {
  const fields = Object.entries(schema.properties ?? {}).filter(([name]) => !names.includes(name));
  return { ...schema, properties: Object.fromEntries(fields) };
}

function* options(): Generator<string> {
  const [config, scope] = [read(configSchema()), read(scopeSettingsSchema())];
  const seen = new Set<string>();
  yield "# Options";
  yield "## The server";
  yield "These are the keys of a config file, and the options of `startTape`. [Rules](rules.md) and [faults](faults.md) have pages of their own. An editor can check a config file against `node_modules/tokentape/schemas/config.schema.json`.";
  yield fieldTable(config);
  yield "## A scope";
  yield "These are given to `tape.scope`, `tape.configure` and `PATCH settings`. What a scope does not set, it has from the scope above.";
  yield fieldTable(scope);
  yield "## Their parts";
  yield* sectionsBelow(without(config, "rules", "faults"), "", seen);
  yield* sectionsBelow(without(scope, "providers"), "", seen);
}

function* rules(): Generator<string> {
  const rule = read(ruleSchema());
  yield "# Rules";
  yield "A rule is given to `tape.rule`, or listed under `rules` in a config file. `tape.reply` and `tape.script` take its parts.";
  yield fieldTable(rule);
  yield "## Their parts";
  yield* sectionsBelow(without(rule, "faults"), "", new Set());
}

function faultTraits(): string {
  const plain = { format: "chat", isStream: false, isLive: false } as const;
  const socket = { ...plain, isStream: true, isSocket: true };
  const rows = branchesOf(read(faultSchema()))
    .map((kind) => ({ type: kind.properties?.type?.const }) as Fault)
    .filter(({ type }) => type !== "quirk")
    .map((fault) => [
      code(fault.type),
      ...[suits([fault], plain), suits([fault], socket), isHarmless(fault), withholdsAnswer(fault)].map(
        (holds) => (holds ? "yes" : "no"),
      ),
    ]);
  return table(
    ["Type", "On a plain reply", "On a WebSocket", "Harmless", "A retry gets the same take"],
    rows,
  );
}

function* faults(): Generator<string> {
  yield "# Faults";
  yield 'A fault is an object with a `type`, such as `{ "type": "stall", "ms": 500 }`. The type alone is short for its defaults.';
  yield "`tape.fail` aims it with [a rule's conditions](rules.md#when), and with these two:";
  yield fieldTable(read(aimSchema()));
  yield "A queued fault waits for a request that it can work on. In a rule, a flag or a header, it gets any other request a 400. One that would change nothing, such as one past the end, is logged as `unreached`. Under a harmless fault the whole answer still arrives.";
  yield faultTraits();
  yield "Several faults apply in this order: `status`, quirks, those with an `after` from the start of the body, `reframe`, `coalesce`, `split` and `gzip`. Each counts the events that the client really gets.";
  for (const kind of branchesOf(read(faultSchema()))) {
    const type = kind.properties?.type?.const;
    yield* [`## ${code(type)}`, plainText(kind.description ?? "")];
    if (type !== "quirk") yield fieldTable(kind);
    else {
      const rows = (Object.keys(QUIRKS) as QuirkName[]).map((name) => {
        const formats = QUIRK_FORMATS[name];
        return [
          code(name),
          plainText(QUIRKS[name].description),
          formats.length === FORMATS.length ? "all" : formats.join(", "),
        ];
      });
      yield table(["`name`", "What happens", "Formats"], rows);
    }
  }
}

function* commandSection(command: Command): Generator<string> {
  const help = command.createHelp();
  const rows = [
    ...help
      .visibleArguments(command)
      .map((one) => [code(help.argumentTerm(one)), help.argumentDescription(one)]),
    ...help.visibleOptions(command).map((one) => [code(help.optionTerm(one)), help.optionDescription(one)]),
  ].filter(([term]) => !term?.includes("--help"));
  yield* [`## ${code(command.name())}`, code(help.commandUsage(command)), plainText(command.description())];
  yield table(
    ["Option", "Meaning"],
    rows.map(([term = "", meaning = ""]) => [term, plainText(meaning)]),
  );
  yield* (NOTES[command.name()] ?? []).map(plainText);
  yield ["```text", ...(EXAMPLES[command.name()] ?? []), "```"].join("\n");
}

function* commands(): Generator<string> {
  yield "# Commands";
  yield* (NOTES.tokentape ?? []).map(plainText);
  for (const command of buildProgram(undefined).commands) yield* commandSection(command);
}

function* controlApi(): Generator<string> {
  const listedElsewhere = [scopeSettingsSchema(), ruleSchema()].flatMap((schema) =>
    Object.keys(read(schema).properties ?? {}),
  );
  const calls = [HEALTH, ...CONTROL_ROUTES].map(({ at, summary, query, body }) => {
    const schema = body?.() ?? query?.();
    return { at, summary, fields: (schema && branchesOf(read(schema))[0]?.properties) ?? {} };
  });
  yield "# The control API";
  yield "Each path is below `/_tokentape`, or below `/s/NAME/_tokentape` for a scope. Bodies are JSON, and `GET /openapi.json` describes them in full. [The server](server.md#scopes) has an example, and says who may call.";
  yield table(
    ["Call", "What it does", "Body or query"],
    calls.map(({ at, summary, fields }) => [
      code(at),
      plainText(summary),
      Object.keys(fields).map(code).join(", "),
    ]),
  );
  yield "## Fields";
  yield "Most fields are [a scope's settings](options.md#a-scope), those of [a rule](rules.md) or [a sweep's options](library.md#sweepoptions), and the log's entries are [logged requests](library.md#loggedrequest). These are the others.";
  yield table(
    ["Call", "Field", "Meaning"],
    calls.flatMap(({ at, fields }) =>
      Object.entries(fields).flatMap(([name, { description }]) =>
        description && !listedElsewhere.includes(name)
          ? [[code(at), code(name), plainText(description)]]
          : [],
      ),
    ),
  );
}

function* cassetteFile(): Generator<string> {
  const cassette = read(cassetteSchema());
  yield "# The cassette file";
  yield "These are the fields of format 3. [Cassettes](cassettes.md) has an example, and [the JSON Schema](../../schemas/cassette.schema.json) has their exact types.";
  yield fieldTable(cassette);
  yield* sectionsBelow(cassette, "", new Set());
}

const PAGES = {
  options,
  rules,
  faults,
  commands,
  "control-api": controlApi,
  "cassette-file": cassetteFile,
  providers,
  limits,
  library,
};

/** The generated pages of docs/reference, by their names. */
export function referencePages(): [name: string, text: string][] {
  return Object.entries(PAGES).map(([name, blocksOf]) => {
    const blocks = ["<!-- Generated from the code by `npm run generate`. -->", ...blocksOf()];
    return [name, `${blocks.filter(Boolean).join("\n\n")}\n`];
  });
}
