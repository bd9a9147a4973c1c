import * as z from "zod";
import { chainThrough } from "../inspection/conversation/links.js";
import { search } from "../inspection/conversation/search.js";
import { testCode } from "../inspection/conversation/test-code.js";
import { planTest } from "../inspection/conversation/test-plan.js";
import { conversationView } from "../inspection/conversation/turns.js";
import type { Inspected } from "../inspection/inspection.js";
import { VIEW_SCHEMAS } from "../inspection/views.js";
import { type ControlCall, type ControlRoute, route } from "./control-route.js";

const since = z.string().optional().describe("The cursor of the last answer.");
const base = z
  .url({ protocol: /^https?$/ })
  .optional()
  .describe("This scope's URL, for the curl command. Default: from the Host header.");

/** What is the same for logged requests and for cassettes. */
function conversationRoutes(name: "requests" | "cassettes"): ControlRoute[] {
  const collectionOf = ({ inspection, scope }: ControlCall): Promise<Inspected> => inspection[name](scope);
  return [
    route({
      at: `GET /search/${name}`,
      summary: `The ${name} that hold some words.`,
      query: () =>
        z.object({ q: z.string().max(500).optional().describe("Words that must all occur, in any case.") }),
      result: () => VIEW_SCHEMAS.SearchResult,
      async handle(call) {
        const rows = new Map((await collectionOf(call)).listed.map(({ link, row }) => [link.digest, row]));
        const ids = await search([...rows.keys()], call.query.q ?? "", (digest) => {
          const row = rows.get(digest) as Inspected["listed"][number]["row"];
          return "file" in row ? [row.file, row.marks] : [`#${row.id}`, row.scope];
        });
        return { ids };
      },
    }),
    route({
      at: `GET /${name}/{id}/conversation`,
      summary: "Its conversation, turn by turn.",
      result: () => VIEW_SCHEMAS.Conversation,
      handle: async (call) =>
        conversationView(chainThrough((await collectionOf(call)).find(String(call.params.id)).link)),
    }),
    route({
      at: `GET /${name}/{id}/test`,
      summary: "The code that makes that happen again.",
      result: () => VIEW_SCHEMAS.TestCode,
      async handle(call) {
        const { listed, find } = await collectionOf(call);
        const { link, hasLostOlder } = find(String(call.params.id));
        const own = chainThrough(link).map(({ digest }) => digest);
        const all = listed.map(({ link }) => link.digest);
        return testCode(await planTest(own, all, hasLostOlder));
      },
    }),
  ];
}

/** What the inspector reads: rows for its two lists, one of either in full, and their conversations. */
export const INSPECTOR_ROUTES = [
  route({
    at: "GET /feed",
    summary: "A row for each request that has changed. At the root, those of every scope.",
    query: () => z.object({ since }),
    result: () => VIEW_SCHEMAS.Feed,
    handle: ({ inspection, scope, query }) => inspection.changes(scope, query.since ?? ""),
  }),
  route({
    at: "GET /requests/{id}",
    summary: "One request of the feed, with its frames and answer.",
    query: () => z.object({ base }),
    result: () => VIEW_SCHEMAS.RequestDetail,
    handle: ({ inspection, scope, scopeUrl, params, query }) =>
      inspection.request(scope, String(params.id), query.base ?? scopeUrl),
  }),
  route({
    at: "GET /misses",
    summary: "The requests of the feed that missed, by cause.",
    result: () => VIEW_SCHEMAS.Misses,
    handle: ({ inspection, scope }) => inspection.misses(scope),
  }),
  route({
    at: "GET /cassettes",
    summary: "A row for each recorded turn, and the unreadable files.",
    query: () => z.object({ since }),
    result: () => VIEW_SCHEMAS.CassetteList,
    handle: ({ inspection: { lister }, query }) =>
      query.since === lister.cursor ? undefined : lister.list(),
  }),
  route({
    at: "GET /cassettes/{id}",
    summary: "One take of a recorded turn, with its frames and answer.",
    query: () =>
      z.object({
        base,
        take: z.coerce
          .number<number>()
          .int()
          .positive()
          .optional()
          .describe("From 1. Default: the take that plays first."),
      }),
    result: () => VIEW_SCHEMAS.CassetteDetail,
    handle: ({ inspection, scopeUrl, params, query }) =>
      inspection.take(String(params.id), { take: query.take, base: query.base ?? scopeUrl }),
  }),
  ...conversationRoutes("requests"),
  ...conversationRoutes("cassettes"),
];
