import * as z from "zod";
import { takeSchema } from "../cassettes/schema.js";
import { FINISHES } from "../core/answer.js";
import type { JsonObject } from "../core/json.js";
import { jsonSchemaOf } from "../core/json-schema.js";
import { VERSION } from "../core/version.js";
import { faultSchema } from "../faults/index.js";
import { OUTCOMES, type RequestRecord } from "../log/record.js";
import { FORMATS } from "../protocols/index.js";
import { ruleSchema } from "../scopes/rule.js";
import { scopeSettingsSchema } from "../scopes/settings.js";
import { SOURCE_NAMES } from "../sources/source.js";
import { remoteSweepSchema, taskAnswerSchema } from "../sweep/remote-sweep.js";
import { INSPECT_ROUTES } from "./inspect/described-routes.js";
import { querySchema } from "./inspect/query.js";
import { VIEW_SCHEMAS } from "./inspect/views.js";
import { nextQuerySchema } from "./log-routes.js";
import { failSchema } from "./rule-routes.js";
import { hostRulesSchema, scopeDescriptionSchema } from "./scope-description.js";
import { closeQuerySchema, newScopeSchema } from "./scope-routes.js";

const milliseconds = z.number().optional();

const requestRecordSchema = z.object({
  id: z.int(),
  scope: z.string(),
  provider: z.string(),
  format: z.enum(FORMATS).optional(),
  request: z.looseObject({
    method: z.string(),
    path: z.string(),
    headers: z.looseObject({}),
    body: z.unknown().optional(),
  }),
  prompt: z.string().describe("The last text that the human wrote."),
  system: z.string(),
  tools: z.array(z.string()),
  toolResults: z.array(z.looseObject({ name: z.string().optional(), text: z.string() })),
  loosened: z.array(z.string()).describe("What was passed over or bound to make the cassette match."),
  answer: z
    .object({
      text: z.string(),
      reasoning: z.string(),
      refusal: z.string(),
      toolCalls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
      finish: z.enum(FINISHES).optional(),
      error: z.string().optional(),
    })
    .optional(),
  socket: takeSchema.shape.socket,
  source: z.enum(SOURCE_NAMES).optional(),
  status: z.int().optional(),
  cassette: z.string().optional(),
  message: z.string().optional(),
  faults: z.array(faultSchema()).describe("The faults that fired."),
  unreached: z.array(faultSchema()).describe("The faults whose position the response never came to."),
  events: z.int(),
  tokens: z.int(),
  timings: z.object({
    startedAt: z.string(),
    headersMs: milliseconds,
    firstTokenMs: milliseconds,
    totalMs: milliseconds,
  }),
  outcome: z.enum(OUTCOMES),
} satisfies Record<keyof RequestRecord, z.ZodType>);

const reference = (name: string): JsonObject => ({ $ref: `#/components/schemas/${name}` });
const listOf = (name: string): JsonObject => ({ type: "array", items: reference(name) });
const oneOrList = (name: string): JsonObject => ({ oneOf: [reference(name), listOf(name)] });
const json = (schema: JsonObject): JsonObject => ({ content: { "application/json": { schema } } });
const pathId = (type: string): JsonObject => ({ name: "id", in: "path", required: true, schema: { type } });
const query = (name: keyof typeof querySchema.shape): JsonObject => ({
  name,
  in: "query",
  schema: jsonSchemaOf(querySchema.shape[name]),
});

function operation(summary: string, status: number, result?: JsonObject, body?: JsonObject): JsonObject {
  return {
    summary,
    ...(body && { requestBody: { required: true, ...json(body) } }),
    responses: {
      [status]: { description: "Done.", ...result },
      default: { description: "Refused.", ...json(reference("Error")) },
    },
  };
}

export function openApiDocument(): JsonObject {
  const schemas = {
    Rule: ruleSchema(),
    ListedRule: z.looseObject({ id: z.int(), uses: z.int() }),
    Fail: failSchema(),
    QueuedFault: z.looseObject({ id: z.int(), faults: z.array(faultSchema()) }),
    Settings: scopeSettingsSchema(),
    NewScope: newScopeSchema(),
    Scope: scopeDescriptionSchema(),
    Verdict: z.object({ ok: z.boolean(), problems: z.array(z.string()) }),
    Request: requestRecordSchema,
    ...VIEW_SCHEMAS,
    Error: z.object({ error: z.object({ message: z.string(), field: z.string().optional() }) }),
  };
  const settings = json(reference("Settings"));
  return {
    openapi: "3.1.0",
    info: { title: "tokentape control API", version: VERSION },
    servers: [
      { url: "/_tokentape" },
      { url: "/s/{scope}/_tokentape", variables: { scope: { default: "test" } } },
    ],
    security: [{}, { token: [] }],
    paths: {
      "/health": {
        get: operation("Whether the server is up. It never needs the token.", 200, json({ type: "object" })),
      },
      "/rules": {
        get: {
          ...operation("This scope's own rules, or those of one reach.", 200, json(listOf("ListedRule"))),
          parameters: [{ name: "reach", in: "query", schema: jsonSchemaOf(ruleSchema().shape.reach) }],
        },
        post: operation("Add a rule, or several.", 201, json(oneOrList("ListedRule")), oneOrList("Rule")),
        delete: operation("Remove this scope's rules.", 204),
      },
      "/rules/{id}": {
        parameters: [pathId("integer")],
        delete: operation("Remove one rule.", 204),
      },
      "/faults": {
        get: operation(
          "All that will strike this scope.",
          200,
          json({
            type: "object",
            properties: {
              queued: listOf("QueuedFault"),
              rules: listOf("ListedRule"),
              inheritedRules: listOf("ListedRule"),
            },
          }),
        ),
        post: operation(
          "Queue faults for one request.",
          201,
          json(reference("QueuedFault")),
          reference("Fail"),
        ),
        delete: operation("Empty this scope's queue.", 204),
      },
      "/faults/{id}": {
        parameters: [pathId("integer")],
        delete: operation("Take one out of the queue.", 204),
      },
      "/proxy": {
        get: operation(
          "The hosts that are answered or refused, and under `proxy` the URL, certificate and variables of the proxy, if it is on.",
          200,
          json(jsonSchemaOf(hostRulesSchema().loose())),
        ),
      },
      "/sweeps": {
        post: operation(
          "Start a sweep whose runs the caller performs. Gives its `id`.",
          201,
          json({ type: "object" }),
          jsonSchemaOf(remoteSweepSchema()),
        ),
      },
      "/sweeps/{id}/next": {
        parameters: [pathId("integer")],
        post: operation(
          "Answer the last `task`, and wait for the next: a scope to `run` the code in, two runs' results to `compare`, or at the end the `report`.",
          200,
          json({ type: "object" }),
          jsonSchemaOf(taskAnswerSchema()),
        ),
      },
      "/sweeps/{id}/tasks/{task}/over": {
        parameters: [pathId("integer"), { ...pathId("integer"), name: "task" }],
        get: operation("Wait until a run is over, or judged to hang.", 204),
      },
      "/sweeps/{id}": {
        parameters: [pathId("integer")],
        delete: operation("Stop a sweep, and free it.", 204),
      },
      "/verdict": {
        get: operation("Whether a test that used this scope should pass.", 200, json(reference("Verdict"))),
      },
      "/scopes": {
        post: operation("Open a scope below this one.", 201, json(reference("Scope")), reference("NewScope")),
      },
      "/requests/next": {
        parameters: [{ name: "after", in: "query", schema: jsonSchemaOf(nextQuerySchema().shape.after) }],
        get: operation("The next request, once it has arrived.", 200, json(reference("Request"))),
      },
      "/requests/{id}/ended": {
        parameters: [pathId("integer")],
        get: operation("One request, once its response has ended.", 200, json(reference("Request"))),
      },
      "/settings": {
        get: operation("This scope's settings.", 200, settings),
        patch: operation("Change some of them.", 200, settings, reference("Settings")),
      },
      "/requests": {
        get: operation("This scope's request log, oldest first.", 200, json(listOf("Request"))),
      },
      ...Object.fromEntries(
        Object.entries(INSPECT_ROUTES).map(([path, { summary, result, id, query: names = [] }]) => [
          path,
          {
            parameters: [...(id ? [pathId(id)] : []), ...names.map(query)],
            get: operation(summary, 200, json(reference(result))),
          },
        ]),
      ),
      "/reset": { post: operation("Reset rules, settings, take positions, rate windows and the log.", 204) },
      "/scope": {
        get: operation("How to point code at this scope.", 200, json(reference("Scope"))),
        delete: {
          parameters: [
            { name: "passed", in: "query", schema: jsonSchemaOf(closeQuerySchema().shape.passed) },
          ],
          ...operation(
            "End this scope's responses, free it, and give its verdict.",
            200,
            json(reference("Verdict")),
          ),
        },
      },
      "/metrics": {
        get: operation("The server's totals, for Prometheus.", 200, { content: { "text/plain": {} } }),
      },
      "/openapi.json": { get: operation("This document.", 200, json({ type: "object" })) },
    },
    components: {
      securitySchemes: { token: { type: "apiKey", in: "header", name: "x-tokentape-token" } },
      schemas: Object.fromEntries(
        Object.entries(schemas).map(([name, schema]) => [name, jsonSchemaOf(schema)]),
      ),
    },
  };
}
