import { type Request, Router } from "express";
import { queryOf } from "../query.js";
import type { CassetteRow, RequestRow } from "../views.js";
import { chainThrough, type Link } from "./links.js";
import { search } from "./search.js";
import { testCode } from "./test-code.js";
import { planTest } from "./test-plan.js";
import { conversationView } from "./turns.js";

interface Item {
  readonly link: Link;
  readonly row: RequestRow | CassetteRow;
}

/** The log, or the cassette folder. */
export interface Collection<Listed extends Item = Item> {
  list(request: Request): Promise<readonly Listed[]>;
  /** Throws a `Refusal` if there is none with this id. */
  find(listed: readonly Listed[], id: string): Listed;
  /** Whether requests that came before this one have been dropped. */
  hasLostOlder(item: Listed): boolean;
}

/** What is the same for logged requests and for cassettes. */
export function conversationRoutes<Listed extends Item>(
  name: string,
  { list, find, hasLostOlder }: Collection<Listed>,
): Router {
  const routes = Router();
  routes.get(`/search/${name}`, async (request, response) => {
    const rows = new Map((await list(request)).map(({ link, row }) => [link.digest, row]));
    const ids = await search([...rows.keys()], queryOf(request).q ?? "", (digest) => {
      const row = rows.get(digest) as Item["row"];
      return "file" in row ? [row.file, row.marks] : [`#${row.id}`, row.scope];
    });
    response.json({ ids });
  });
  routes.get(`/${name}/:id/conversation`, async (request, response) => {
    response.json(conversationView(chainThrough(find(await list(request), String(request.params.id)).link)));
  });
  routes.get(`/${name}/:id/test`, async (request, response) => {
    const listed = await list(request);
    const found = find(listed, String(request.params.id));
    const own = chainThrough(found.link).map(({ digest }) => digest);
    const all = listed.map(({ link }) => link.digest);
    response.json(testCode(await planTest(own, all, hasLostOlder(found))));
  });
  return routes;
}
