import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { pythonFields, pythonTypes } from "../scripts/python-types.js";
import { cassetteSchema } from "../src/cassettes/format/file-schema.js";
import { configSchema } from "../src/server/options.js";
import { jsonSchemaOf } from "../src/support/json-schema.js";
import { VERSION } from "../src/support/version.js";
import { cassetteFiles } from "./support/folders.js";

function published(name) {
  const schema = JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8"));
  return new Ajv2020({ strict: false, validateFormats: false }).compile(schema);
}

// `npx vitest run test/schemas.test.ts --update` writes them anew.
test.each([
  ["cassette", cassetteSchema()],
  ["config", configSchema()],
])("the published %s schema is the one that the code uses", async (name, schema) => {
  await expect(`${JSON.stringify(jsonSchemaOf(schema), null, 2)}\n`).toMatchFileSnapshot(
    `../schemas/${name}.schema.json`,
  );
});

test.each([
  ["types", pythonTypes],
  ["fields", pythonFields],
])("the Python client's %s are those of the schemas", async (name, write) => {
  await expect(write()).toMatchFileSnapshot(`../clients/python/src/tokentape/${name}.py`);
});

test("another validator takes good files by the published schemas, and refuses bad ones", () => {
  const [isCassette, isConfig] = [published("cassette"), published("config")];
  const cassettes = cassetteFiles("cassettes").map((name) =>
    JSON.parse(readFileSync(`cassettes/${name}`, "utf8")),
  );
  expect(cassettes.map((cassette) => isCassette(cassette))).toEqual(cassettes.map(() => true));
  expect(isCassette({ ...cassettes[0], version: 4 })).toBe(false);
  expect(
    isConfig({
      speed: "max",
      redact: ["a+"],
      rules: [{ when: { prompt: "a" }, faults: [{ type: "reset" }] }],
    }),
  ).toBe(true);
  expect(
    isConfig({ faults: ["truncate"], rules: [{ when: "weather", reply: "Sunny.", faults: ["reset"] }] }),
  ).toBe(true);
  expect(
    [{ sped: 1 }, { redact: [1] }, { rules: [{ when: { prompt: 1 } }] }].map((bad) => isConfig(bad)),
  ).toEqual([false, false, false]);
});

test("the version is the package's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
});
