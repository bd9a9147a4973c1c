import type { querySchema } from "./query.js";
import type { VIEW_SCHEMAS } from "./views.js";

/** A GET route, for the OpenAPI document. */
interface DescribedRoute {
  readonly summary: string;
  readonly result: keyof typeof VIEW_SCHEMAS;
  /** The type of the `{id}` in its path. */
  readonly id?: "integer" | "string";
  readonly query?: readonly (keyof typeof querySchema.shape)[];
}

function conversationRoutes(name: string, id: DescribedRoute["id"]): Record<string, DescribedRoute> {
  return {
    [`/search/${name}`]: {
      summary: `The ${name} that hold some words.`,
      result: "SearchResult",
      query: ["q"],
    },
    [`/${name}/{id}/conversation`]: {
      summary: "Its conversation, turn by turn.",
      result: "Conversation",
      id,
    },
    [`/${name}/{id}/test`]: { summary: "The code that makes that happen again.", result: "TestCode", id },
  };
}

export const INSPECT_ROUTES: Record<string, DescribedRoute> = {
  "/feed": {
    summary: "A row for each request that has changed. At the root, those of every scope.",
    result: "Feed",
    query: ["since"],
  },
  "/requests/{id}": {
    summary: "One request of the feed, with its frames and answer.",
    result: "RequestDetail",
    id: "integer",
    query: ["base"],
  },
  "/cassettes": {
    summary: "A row for each cassette, and the unreadable files.",
    result: "CassetteList",
    query: ["since"],
  },
  "/cassettes/{id}": {
    summary: "One take of a cassette, with its frames and answer.",
    result: "CassetteDetail",
    id: "string",
    query: ["take", "base"],
  },
  ...conversationRoutes("requests", "integer"),
  ...conversationRoutes("cassettes", "string"),
};
