import { isUtf8 } from "node:buffer";
import { dirname, resolve, sep } from "node:path";
import * as z from "zod";
import { JSON_TYPE } from "../../core/reply.js";
import { asArray, asObject } from "../../protocols/common/lenient.js";
import { TapeError } from "../../support/errors.js";
import { isObject, type JsonObject, tryParse } from "../../support/json.js";
import { validate } from "../../support/validate.js";
import { attachedBody } from "./attached-body.js";
import {
  decodeStrictly,
  type HttpMessage,
  headerMapSchema,
  type ImportFormat,
  literally,
} from "./exchange.js";
import { jsonTextOf } from "./yaml-data.js";

const text = z.string().optional();
const matcherSchema = z.record(z.string(), z.unknown());

const stubSchema = z.object({
  request: z.strictObject({
    method: z.string().default("ANY"),
    url: text,
    urlPath: text,
    urlPattern: text,
    urlPathPattern: text,
    urlPathTemplate: text,
    queryParameters: z.record(z.string(), matcherSchema).default({}),
    headers: z.record(z.string(), matcherSchema).default({}),
    bodyPatterns: z.array(matcherSchema).default([]),
  }),
  response: z.object({
    status: z.number().default(200),
    headers: headerMapSchema,
    body: text,
    base64Body: text,
    jsonBody: z.unknown().optional(),
    bodyFileName: text,
    fault: z.never({ error: "cannot be imported; write a rule with a fault" }).optional(),
    proxyBaseUrl: z.never({ error: "cannot be imported; use tokentape record" }).optional(),
    transformers: z.array(z.never({ error: "cannot be imported; write a rule with a function" })).optional(),
  }),
  newScenarioState: text,
  /** Only the recorder writes it. */
  persistent: z.boolean().optional(),
});

type Stub = z.output<typeof stubSchema>;

function responseOf(
  { response: { headers, body, base64Body, jsonBody, bodyFileName } }: Stub,
  file: string,
): HttpMessage {
  if (bodyFileName) {
    const steps = resolve(dirname(file)).split(sep);
    const root = steps.slice(0, steps.includes("mappings") ? steps.lastIndexOf("mappings") : undefined);
    return { headers, body: attachedBody(bodyFileName, [...root, "__files"].join(sep), "__files") };
  }
  if (jsonBody !== undefined)
    return { headers: { "content-type": JSON_TYPE, ...headers }, body: Buffer.from(jsonTextOf(jsonBody)) };
  return { headers, body: base64Body ? decodeStrictly(base64Body, "base64") : Buffer.from(body ?? "") };
}

const jsonIn = ({ equalToJson }: JsonObject): unknown =>
  typeof equalToJson === "string" ? tryParse(equalToJson) : equalToJson;

/** The path and query, if the stub gives them exactly. */
function targetOf({ request: { url, urlPath, queryParameters } }: Stub): string | undefined {
  const pairs = Object.entries(queryParameters).flatMap(([name, matcher]) =>
    asArray(matcher.hasExactly ?? [matcher]).map((one) => [name, asObject(one).equalTo] as [string, string]),
  );
  if (url !== undefined || urlPath === undefined) return url;
  if (pairs.some(([, value]) => typeof value !== "string")) return undefined;
  return pairs.length > 0 ? `${urlPath}?${new URLSearchParams(pairs)}` : urlPath;
}

/** The body, if the stub gives it exactly. The recorder allows extra fields, but has the whole request. */
function sentOf({ request: { method, bodyPatterns }, persistent }: Stub): HttpMessage | undefined {
  const [pattern, other] = bodyPatterns;
  if (!pattern)
    return persistent || /^(?:GET|HEAD|DELETE)$/.test(method)
      ? { headers: {}, body: Buffer.alloc(0) }
      : undefined;
  if (
    other ||
    (pattern.ignoreExtraElements && !persistent) ||
    JSON.stringify(pattern).includes("{json-unit.")
  )
    return undefined;
  const { equalTo = pattern.equalToXml, binaryEqualTo, equalToJson } = pattern;
  if (typeof binaryEqualTo === "string")
    return { headers: {}, body: decodeStrictly(binaryEqualTo, "base64") };
  if (typeof equalTo === "string") return { headers: {}, body: Buffer.from(equalTo) };
  if (equalToJson === undefined) return undefined;
  return {
    headers: { "content-type": JSON_TYPE },
    body: Buffer.from(typeof equalToJson === "string" ? equalToJson : jsonTextOf(equalToJson)),
  };
}

function textCondition(matcher: JsonObject, what: string): unknown {
  const { equalTo, contains, matches } = matcher;
  if (typeof equalTo === "string")
    return { regex: `^${literally(equalTo)}$`, ...(matcher.caseInsensitive === true && { flags: "i" }) };
  if (typeof contains === "string") return { regex: literally(contains) };
  if (typeof matches === "string") return { regex: `^(?:${matches})$`, flags: "s" };
  throw new TapeError(`a rule has no condition like the one on ${what} (${Object.keys(matcher)})`);
}

/** Each value of some JSON under its path. */
function leavesOf(value: unknown, path: string[]): [string, unknown][] {
  if (typeof value === "string" && value.includes("{json-unit.")) return [[path.join("."), { regex: "" }]];
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0)
    return [[path.join("."), value]];
  return Object.entries(value).flatMap(([name, item]) => leavesOf(item, [...path, name]));
}

function bodyConditions(pattern: JsonObject): [string, unknown][] {
  if (isObject(jsonIn(pattern))) return leavesOf(jsonIn(pattern), []);
  const { matchesJsonPath: given } = pattern;
  if (given === undefined) return [[".", textCondition(pattern, "the body")]];
  const expression = String(isObject(given) ? given.expression : given);
  const [, path] = /^\$\.?((?:\.?[\w-]+|\[(?:-?\d+|\*)\])+)$/.exec(expression) ?? [];
  if (!path) throw new TapeError(`a rule has no condition like the JSONPath ${expression}`);
  return [[path, isObject(given) ? textCondition(given, expression) : { regex: "" }]];
}

function ruleOf(stub: Stub, { headers, body }: HttpMessage): JsonObject {
  const { method, url, urlPath, urlPattern, urlPathPattern, urlPathTemplate, queryParameters, bodyPatterns } =
    stub.request;
  if (Object.keys(queryParameters).length > 0 || url?.includes("?") || urlPattern?.includes("\\?"))
    throw new TapeError("a rule has no condition on a query, and the stub gives too little for a cassette");
  const plain = url ?? urlPath;
  const path =
    urlPattern ??
    urlPathPattern ??
    (urlPathTemplate ?? plain)
      ?.split(/\{\w+\}/)
      .map(literally)
      .join("[^/]+");
  const wanted = Object.entries(stub.request.headers).map(([name, one]) => [name, textCondition(one, name)]);
  const conditions = bodyPatterns.flatMap(bodyConditions);
  if (new Set(conditions.map(([place]) => place)).size < conditions.length)
    throw new TapeError("a rule takes one condition for each place in the body");
  return {
    when: {
      ...(method !== "ANY" && { method }),
      ...(path && { path: { regex: `^(?:${path})$` } }),
      ...(wanted.length > 0 && { headers: Object.fromEntries(wanted) }),
      ...(conditions.length > 0 && { body: Object.fromEntries(conditions) }),
    },
    reply: {
      http: {
        status: stub.response.status,
        headers,
        body: isUtf8(body) ? body.toString() : { $base64: body.toString("base64") },
      },
    },
    ...(stub.newScenarioState && { times: 1 }),
  };
}

export const wireMock: ImportFormat = {
  name: "WireMock",
  entriesOf(document) {
    if (Array.isArray(document.mappings)) return document.mappings;
    return isObject(document.request) && isObject(document.response) ? [document] : undefined;
  },
  // The higher priority first, and a scenario's stubs as its states follow each other.
  arrange(items) {
    const stubs = items.map(({ given }) => asObject(given));
    const before = new Map(stubs.map((stub) => [`${stub.scenarioName} ${stub.newScenarioState}`, stub]));
    const stepOf = (stub: JsonObject): number => {
      const seen = new Set<JsonObject>();
      for (let one: JsonObject | undefined = stub; one && !seen.has(one); ) {
        seen.add(one);
        const { scenarioName, requiredScenarioState: state = "Started" }: JsonObject = one;
        one = state === "Started" ? undefined : before.get(`${scenarioName} ${state}`);
      }
      return seen.size;
    };
    return items
      .map((item, index) => ({
        item,
        priority: Number(stubs[index]?.priority ?? 5),
        step: stepOf(stubs[index] as JsonObject),
      }))
      .sort((one, other) => one.priority - other.priority || one.step - other.step)
      .map(({ item }) => item);
  },
  read(entry, _document, file) {
    const stub = validate(stubSchema, entry, "");
    const [response, url, request] = [responseOf(stub, file), targetOf(stub), sentOf(stub)];
    const { method, headers } = stub.request;
    const isExact =
      stub.persistent || (Object.keys(headers).length === 0 && stub.request.urlPath === undefined);
    if (!url || !request || method === "ANY" || !isExact) return { rule: ruleOf(stub, response) };
    return { method, url, request, status: stub.response.status, response };
  },
};
