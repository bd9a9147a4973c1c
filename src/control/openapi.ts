import * as z from "zod";
import { VIEW_SCHEMAS } from "../inspection/views.js";
import { ruleSchema } from "../scopes/rule.js";
import { scopeSettingsSchema } from "../scopes/settings.js";
import type { JsonObject } from "../support/json.js";
import { jsonSchemaOf } from "../support/json-schema.js";
import { VERSION } from "../support/version.js";
import { type ControlRoute, methodAndPath } from "./control-route.js";
import { requestRecordSchema } from "./request-record.js";
import { failSchema, listedRuleSchema, queuedFaultSchema } from "./rule-routes.js";
import { scopeDescriptionSchema } from "./scope-description.js";
import { newScopeSchema, verdictSchema } from "./scope-routes.js";

/** The listener answers it, before the control API is loaded. */
export const HEALTH: Omit<ControlRoute, "handle"> = {
  at: "GET /health",
  summary: "Whether the server is up. It never needs the token.",
  result: () => z.looseObject({}),
};

export function openApiDocument(routes: readonly ControlRoute[]): JsonObject {
  const named = {
    Rule: ruleSchema(),
    ListedRule: listedRuleSchema(),
    Fail: failSchema(),
    QueuedFault: queuedFaultSchema(),
    Settings: scopeSettingsSchema(),
    NewScope: newScopeSchema(),
    Scope: scopeDescriptionSchema(),
    Verdict: verdictSchema(),
    Request: requestRecordSchema(),
    ...VIEW_SCHEMAS,
    Error: z.object({ error: z.object({ message: z.string(), field: z.string().optional() }) }),
  };
  const describe = (schema: z.core.$ZodType): JsonObject => {
    const name = Object.entries(named).find(([, known]) => known === schema)?.[0];
    if (name) return { $ref: `#/components/schemas/${name}` };
    if (schema instanceof z.ZodArray) return { type: "array", items: describe(schema.element) };
    return schema instanceof z.ZodUnion
      ? { oneOf: schema.options.map(describe) }
      : jsonSchemaOf(schema as z.ZodType);
  };
  const json = (schema: z.ZodType): JsonObject => ({
    content: { "application/json": { schema: describe(schema) } },
  });

  const paths: Record<string, JsonObject> = {};
  for (const route of [HEALTH, ...routes]) {
    const [method, path] = methodAndPath(route);
    const { summary, result, creates } = route;
    const content = typeof result === "string" ? { content: { [result]: {} } } : result && json(result());
    const inPath = (path.match(/(?<=\{)\w+/g) ?? []).map((name) => ({
      name,
      in: "path",
      required: true,
      schema: { type: "string" },
    }));
    const inQuery = Object.entries(route.query?.().shape ?? {}).map(([name, schema]) => ({
      name,
      in: "query",
      schema: describe(schema),
    }));
    paths[path] = {
      ...paths[path],
      [method]: {
        summary,
        parameters: [...inPath, ...inQuery],
        ...(route.body && { requestBody: { required: true, ...json(route.body()) } }),
        responses: {
          [creates ? 201 : result ? 200 : 204]: { description: "Done.", ...content },
          default: { description: "Refused.", ...json(named.Error) },
        },
      },
    };
  }
  return {
    openapi: "3.1.0",
    info: { title: "tokentape control API", version: VERSION },
    servers: [
      { url: "/_tokentape" },
      { url: "/s/{scope}/_tokentape", variables: { scope: { default: "test" } } },
    ],
    security: [{}, { token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "apiKey", in: "header", name: "x-tokentape-token" } },
      schemas: Object.fromEntries(
        Object.entries(named).map(([name, schema]) => [name, jsonSchemaOf(schema)]),
      ),
    },
  };
}
