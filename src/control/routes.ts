import * as z from "zod";
import { type ControlRoute, route } from "./control-route.js";
import { INSPECTOR_ROUTES } from "./inspector-routes.js";
import { LOG_ROUTES } from "./log-routes.js";
import { renderMetrics } from "./metrics.js";
import { openApiDocument } from "./openapi.js";
import { RULE_ROUTES } from "./rule-routes.js";
import { SCOPE_ROUTES } from "./scope-routes.js";
import { SWEEP_ROUTES } from "./sweep-routes.js";

/** In the order in which they are tried. */
export const CONTROL_ROUTES: readonly ControlRoute[] = [
  ...SCOPE_ROUTES,
  ...RULE_ROUTES,
  ...LOG_ROUTES,
  ...SWEEP_ROUTES,
  ...INSPECTOR_ROUTES,
  route({
    at: "GET /metrics",
    summary: "The server's totals, for Prometheus.",
    result: "text/plain",
    async handle({ services, response }) {
      const { contentType, text } = await renderMetrics(services);
      response.type(contentType);
      return text;
    },
  }),
  route({
    at: "GET /openapi.json",
    summary: "This document.",
    result: () => z.looseObject({}),
    handle: () => openApiDocument(CONTROL_ROUTES),
  }),
];
