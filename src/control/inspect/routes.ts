import { type Request, Router } from "express";
import * as z from "zod";
import { Refusal } from "../../core/errors.js";
import { validate } from "../../core/validate.js";
import type { Services } from "../../exchange/services.js";
import { scopePath } from "../../ingress/route.js";
import type { LogEntry } from "../../log/log-entry.js";
import type { ScopeOf } from "../app.js";
import { CassetteLister } from "./cassette-list.js";
import { RequestFeed } from "./feed.js";
import { requestDetail } from "./request-detail.js";

export const querySchema = z
  .object({
    since: z.string().describe("The cursor of the last answer."),
    base: z
      .url({ protocol: /^https?$/ })
      .describe("This scope's URL, for the curl command. Default: from the Host header."),
    take: z.coerce.number<number>().int().positive().describe("From 1. Default: the take that plays first."),
  })
  .partial();

/** What the inspector reads: rows for its two lists, and one of either in full. */
export function inspectRoutes(services: Services, scopeOf: ScopeOf): Router {
  const { scopes, log, redactor, cassettes } = services;
  const feed = new RequestFeed();
  const cassetteList = new CassetteLister(cassettes?.store, redactor);
  const queryOf = (request: Request): z.infer<typeof querySchema> =>
    validate(querySchema, request.query, "query");
  const baseOf = (request: Request): string =>
    queryOf(request).base ?? `http://${request.headers.host}${scopePath(scopeOf(request).name)}`;
  const entriesOf = (request: Request): LogEntry[] => {
    const scope = scopeOf(request);
    return scope === scopes.root ? log.entries : [...scope.entries];
  };
  const routes = Router();

  routes.get("/feed", async (request, response) => {
    const scope = redactor.text(scopeOf(request).name);
    response.json({ scope, ...(await feed.changes(entriesOf(request), queryOf(request).since ?? "")) });
  });
  routes.get("/requests/:id", async (request, response) => {
    const entry = entriesOf(request).find(({ id }) => String(id) === request.params.id);
    if (!entry) throw new Refusal(404, "There is no such request in the log.");
    const base = baseOf(request) + (scopeOf(request) === scopes.root ? scopePath(entry.scope) : "");
    response.json(await requestDetail(entry, (shown) => feed.rowOf(shown), services, base));
  });
  routes.get("/cassettes", async (request, response) => {
    if (queryOf(request).since === cassetteList.cursor) response.status(204).end();
    else response.json(await cassetteList.list());
  });
  routes.get("/cassettes/:id", async (request, response) => {
    response.json(await cassetteList.detail(request.params.id, queryOf(request).take, baseOf(request)));
  });
  return routes;
}
