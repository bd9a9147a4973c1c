import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { compose, refusalOf, textOf } from "./support.js";

const ajv = new Ajv2020({ strict: false, logger: false, ownProperties: true });
addFormats(ajv);

const sample = (schema, seed = 0) =>
  JSON.parse(textOf(compose({ json: { schema, param: "p" }, seed: `${seed}` })));
const object = (properties, more = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});

function expectValid(schema, seeds) {
  const check = ajv.compile(schema);
  for (let seed = 0; seed < seeds; seed++) {
    const value = sample(schema, seed);
    expect(check(value), `${JSON.stringify(value)}: ${ajv.errorsText(check.errors)}`).toBe(true);
  }
}

const small = fc.nat(6);
const FORMATS = "date time date-time duration email hostname uri uri-reference uuid ipv4 ipv6 byte".split(
  " ",
);
const PATTERNS = [
  "^[A-Z]{2,}\\d*$",
  "^(ab|c)+$",
  "^\\p{Lu}\\p{Ll}+$",
  "^[a-z]+(-[a-z]+)*$",
  "\\d",
  "^x",
  "^\\S+@\\S+$",
];
const leaf = fc.oneof(
  fc.constantFrom({}, { type: "boolean" }, { type: ["string", "null"] }, { not: { type: "string" } }),
  fc.jsonValue({ maxDepth: 1 }).map((value) => ({ const: JSON.parse(JSON.stringify(value)) })),
  fc.uniqueArray(fc.string(), { minLength: 1 }).map((values) => ({ enum: values })),
  fc
    .tuple(fc.nat(80), small)
    .map(([least, more]) => ({ type: "string", minLength: least, maxLength: least + more })),
  fc.constantFrom(...FORMATS).map((format) => ({ type: "string", format })),
  fc
    .tuple(fc.constantFrom(...PATTERNS), fc.integer({ min: 3, max: 40 }), small)
    .map(([pattern, least, more]) => ({
      type: "string",
      pattern,
      minLength: least,
      maxLength: least + more,
    })),
  fc
    .tuple(fc.integer(), fc.constantFrom(1, 3, 7, 0.5, 0.25), fc.constantFrom("integer", "number"), small)
    .map(([minimum, multipleOf, type, more]) => ({ type, multipleOf, minimum, maximum: minimum + 7 + more })),
  fc
    .tuple(fc.integer({ min: -1000, max: 1000 }), fc.constantFrom(1e-6, 0.01, 1, 1e9))
    .map(([low, width]) => ({ type: "number", exclusiveMinimum: low, exclusiveMaximum: low + width })),
  small.map((count) => ({
    type: "array",
    items: { type: "integer", minimum: 0, maximum: count },
    minItems: count + 1,
    uniqueItems: true,
  })),
);
const { satisfiable } = fc.letrec((tie) => {
  const inner = tie("satisfiable");
  const fields = fc.dictionary(fc.constantFrom("id", "name", "age", "email", "$ref", "é/~"), inner, {
    maxKeys: 4,
  });
  const tagged = (schema, index) => object({ kind: { const: index }, value: schema });
  return {
    satisfiable: fc.oneof(
      { maxDepth: 4, depthSize: "medium" },
      leaf,
      fields.map((properties) => object(properties, { additionalProperties: false })),
      fields.map((properties) => ({ properties: { ...properties, next: { $ref: "#" } } })),
      fc
        .tuple(inner, fc.nat(3))
        .map(([items, minItems]) => ({ type: "array", items, minItems, maxItems: 4 })),
      fc
        .tuple(inner, inner)
        .map((prefixItems) => ({ type: "array", prefixItems, items: false, minItems: 2 })),
      fc.tuple(inner, inner).map((anyOf) => ({ anyOf: [...anyOf, false] })),
      fc.tuple(inner, inner).map((branches) => ({ oneOf: branches.map(tagged) })),
      fc.tuple(inner, inner).map(([a, b]) => ({ allOf: [object({ a }), object({ b })] })),
      inner.map((value) => ({
        type: "object",
        additionalProperties: value,
        propertyNames: { pattern: "^k\\d+$" },
        minProperties: 2,
      })),
      fc.constant({ $ref: "#/$defs/shared" }),
    ),
  };
});

test("values are valid for random satisfiable schemas", () => {
  const property = fc.property(satisfiable, leaf, (schema, shared) =>
    expectValid({ ...schema, $defs: { shared } }, 3),
  );
  fc.assert(property, { seed: 7, numRuns: 400 });
}, 60_000);

const Tree = z.object({
  name: z.string().min(1),
  get children() {
    return z.array(Tree);
  },
});

test.each(
  Object.entries({
    formats: z.object({
      email: z.email(),
      url: z.url(),
      uuid: z.uuid(),
      uuidv7: z.uuidv7(),
      ipv4: z.ipv4(),
      ipv6: z.ipv6(),
      cidrv4: z.cidrv4(),
      cidrv6: z.cidrv6(),
      base64: z.base64(),
      base64url: z.base64url(),
      e164: z.e164(),
      ulid: z.ulid(),
      nanoid: z.nanoid(),
      jwt: z.jwt(),
      emoji: z.emoji(),
      hostname: z.hostname(),
      hex: z.hex(),
      short: z.email().max(10),
      long: z.url().min(60),
    }),
    times: z.tuple([
      z.iso.date(),
      z.iso.datetime(),
      z.iso.datetime({ precision: 3 }),
      z.iso.time(),
      z.iso.duration(),
    ]),
    affixes: z.string().startsWith("ab").includes("-").endsWith("yz").min(12),
    companyEmail: z.email().endsWith("@acme.org"),
    password: z.string().regex(/^(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%]).{8,20}$/),
    numbers: z.tuple([
      z.int(),
      z.int().negative(),
      z.number().gt(0).lt(1),
      z.number().multipleOf(0.01),
      z.int().min(1e15),
    ]),
    records: z.tuple([z.record(z.string(), z.int()), z.record(z.enum(["a", "b"]), z.boolean().nullable())]),
    union: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("a") }),
      z.object({ kind: z.literal("b"), n: z.int() }),
    ]),
    template: z.templateLiteral([z.int(), "px"]),
    tree: Tree,
  }),
)("values pass zod's own check: %s", (_, type) => {
  const schema = z.toJSONSchema(type);
  for (let seed = 0; seed < 25; seed++) {
    const value = sample(schema, seed);
    expect(type.safeParse(value).error?.message, JSON.stringify(value)).toBeUndefined();
  }
});

const operand = { anyOf: Array.from({ length: 9 }, (_, index) => ({ $ref: `#/$defs/${index}` })) };

test.each(
  Object.entries({
    pydantic: object(
      {
        unit: { allOf: [{ $ref: "#/$defs/Unit" }], default: "c" },
        price: {
          anyOf: [
            { type: "number", minimum: 0 },
            { type: "string", pattern: "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$" },
          ],
        },
        tags: { type: "array", items: { $ref: "#/$defs/Unit" }, uniqueItems: true, minItems: 2 },
        head: { $ref: "#/$defs/Node" },
      },
      {
        $defs: {
          Unit: { enum: ["c", "f"] },
          Node: object({ next: { anyOf: [{ $ref: "#/$defs/Node" }, { type: "null" }] } }),
        },
      },
    ),
    expressions: {
      $ref: "#/$defs/0",
      $defs: {
        ...Array.from({ length: 8 }, (_, op) =>
          object({ op: { const: op }, left: { ...operand }, right: { ...operand } }),
        ),
        8: object({ value: { type: "number" } }),
      },
    },
    shortBase64: { type: "string", format: "byte", minLength: 1, maxLength: 7 },
    lateDate: { type: "string", format: "date", pattern: "^20\\d\\d-0[24]-(29|30|31)$" },
    exactLength: { type: "string", pattern: "^[A-Z]{2,}\\d*$", minLength: 300, maxLength: 300 },
    overlapping: { oneOf: [{ type: "integer" }, { type: "number" }] },
    either: {
      type: "object",
      properties: { a: {}, b: {} },
      oneOf: [{ required: ["a"] }, { required: ["b"] }],
    },
    conditional: JSON.parse('{"type":"integer","if":{"minimum":10},"then":{"multipleOf":10},"else":false}'),
    contains: { type: "array", items: { type: "integer" }, contains: { minimum: 500 }, minContains: 2 },
    dependent: { type: "object", required: ["a"], dependentRequired: { a: ["b"] } },
    impossibleOption: {
      type: "object",
      properties: { a: false, b: { type: "integer", minimum: 2, maximum: 1 } },
    },
    manyUnique: { type: "array", items: { type: "string" }, minItems: 200, uniqueItems: true },
    backreference: { type: "string", pattern: "^(?<a>[а-я]{3})-\\k<a>$" },
    huge: { type: "number", exclusiveMinimum: 1e300 },
    anchor: { $ref: "#it", $defs: { it: { $anchor: "it", type: "null" } } },
  }),
)("values are valid: %s", (_, schema) => expectValid(schema, 20));

test("Python's escapes, and a property named __proto__, are taken", () => {
  expect(sample({ type: "string", pattern: "^\\d{3}\\-\\d$" })).toMatch(/^\d{3}-\d$/);
  expect(Object.keys(sample({ type: "object", required: ["__proto__"] }))).toEqual(["__proto__"]);
});

test.each([
  [object({ a: { type: "integer", minimum: 5, maximum: 2 } }), "no valid value was found for 'a'"],
  [{ type: "array", items: { type: "boolean" }, minItems: 3, uniqueItems: true }, "cannot be satisfied"],
  [{ allOf: [{ type: "string" }, { type: "number" }] }, "cannot be satisfied"],
  [{ type: "string", pattern: "^a$", minLength: 2 }, "cannot be satisfied"],
  [{ type: "integer", multipleOf: 1e-300, minimum: 0.2, maximum: 0.3 }, "cannot be satisfied"],
  [object({ a: { $ref: "#" }, b: { $ref: "#" } }), "recurses without end"],
  [{ $ref: "#" }, "recurses without end"],
  [{ properties: { a: { $ref: "other.json#/a" } } }, "not within the schema"],
  [{ $ref: "#/$defs/missing" }, "not within the schema"],
  [{ type: "string", pattern: "(" }, "invalid pattern"],
  [{ type: "string", minLength: 1e9 }, "too large"],
  [{ type: "array", minItems: 1e9 }, "too large"],
  [{ type: "array", minItems: 10_000, items: { const: "x".repeat(100_000) } }, "too large"],
  [{ type: "string", pattern: "^(a{99999}){99999}$" }, /too large|too long/],
  [{ const: `${"a".repeat(60)}!`, pattern: "^(a+)+$" }, "takes too long"],
  ["text", "is not an object"],
])("a hopeless schema is refused (%#)", (schema, reason) => {
  const refusal = refusalOf(() => sample(schema));
  expect(refusal).toMatchObject({ status: 400, details: { param: "p" } });
  expect(refusal.message).toMatch(reason);
});
