import { type Request, Router } from "express";
import type { CassetteStore } from "../../cassettes/store.js";
import { Refusal } from "../../core/errors.js";
import type { Services } from "../../exchange/services.js";
import { scopePath } from "../../ingress/route.js";
import type { LogEntry } from "../../log/log-entry.js";
import type { ScopeOf } from "../context.js";
import { cassetteDetail, refuseUnlisted } from "./cassette-detail.js";
import { CassetteLister, type ListedCassette } from "./cassette-list.js";
import { Digester } from "./conversation/digest.js";
import { type Collection, conversationRoutes } from "./conversation/routes.js";
import { type ListedRequest, RequestFeed } from "./feed.js";
import { queryOf } from "./query.js";
import { requestDetail } from "./request-detail.js";

function findRequest(listed: readonly ListedRequest[], id: string): ListedRequest {
  const found = listed.find(({ link }) => link.digest.id === id);
  if (!found) throw new Refusal(404, "There is no such request in the log.");
  return found;
}

/** What the inspector reads: rows for its two lists, one of either in full, and their conversations. */
export function inspectRoutes(services: Services, scopeOf: ScopeOf): Router {
  const { scopes, log, redactor } = services;
  const store = services.cassettes?.store;
  const digester = new Digester();
  const feed = new RequestFeed(digester);
  const lister = new CassetteLister(store, redactor, digester);
  const baseOf = (request: Request): string =>
    queryOf(request).base ?? `http://${request.headers.host}${scopePath(scopeOf(request).name)}`;
  const entriesOf = (request: Request) => (): LogEntry[] => {
    const scope = scopeOf(request);
    return scope === scopes.root ? log.entries : [...scope.entries];
  };
  const requests: Collection<ListedRequest> = {
    list: (request) => feed.listWhole(entriesOf(request)),
    find: findRequest,
    hasLostOlder: ({ entry }) => Boolean(entry.slot?.own.dropped),
  };
  const cassettes: Collection<ListedCassette> = {
    list: async () => (await lister.listing()).listed,
    find: (listed, id) => listed.find(({ row }) => row.id === id) ?? refuseUnlisted(store, id),
    hasLostOlder: () => false,
  };
  const routes = Router();

  routes.get("/feed", async (request, response) => {
    const scope = redactor.text(scopeOf(request).name);
    response.json({ scope, ...(await feed.changes(entriesOf(request), queryOf(request).since ?? "")) });
  });
  routes.get("/requests/:id", async (request, response) => {
    const { entry, row } = findRequest(await feed.list(entriesOf(request)), request.params.id);
    const base = baseOf(request) + (scopeOf(request) === scopes.root ? scopePath(entry.scope) : "");
    response.json(await requestDetail(entry, row, services, base));
  });
  routes.get("/cassettes", async (request, response) => {
    if (queryOf(request).since === lister.cursor) response.status(204).end();
    else response.json(await lister.list());
  });
  routes.get("/cassettes/:id", async (request, response) => {
    const listed = cassettes.find(await cassettes.list(request), request.params.id);
    const asked = { take: queryOf(request).take, base: baseOf(request) };
    response.json(await cassetteDetail(listed, store as CassetteStore, redactor, asked));
  });
  return routes.use(conversationRoutes("requests", requests), conversationRoutes("cassettes", cassettes));
}
