import * as z from "zod";
import type { LogEntry } from "../log/log-entry.js";
import { Refusal } from "../support/errors.js";
import { route } from "./control-route.js";
import { requestRecordSchema } from "./request-record.js";

/** A scope's log, and the two things in it that a test can wait for. */
export const LOG_ROUTES = [
  route({
    at: "GET /requests",
    summary: "This scope's request log, oldest first.",
    result: () => z.array(requestRecordSchema()),
    handle: ({ scope }) => [...scope.entries],
  }),
  route({
    at: "GET /requests/next",
    summary: "The next request, once it has arrived.",
    query: () =>
      z.object({
        after: z.coerce
          .number<number>()
          .int()
          .optional()
          .describe("A request's id. Default: the latest so far."),
      }),
    result: requestRecordSchema,
    handle: ({ scope: { entries, listeners }, query: { after = Infinity }, response }) =>
      [...entries].find(({ id }) => id > after) ??
      new Promise<LogEntry>((resolve) => {
        listeners.add(resolve);
        response.on("close", () => listeners.delete(resolve));
      }),
  }),
  route({
    at: "GET /requests/{id}/ended",
    summary: "One request, once its response has ended.",
    result: requestRecordSchema,
    handle({ scope, params }) {
      const entry = [...scope.entries].find(({ id }) => String(id) === params.id);
      if (!entry) throw new Refusal(404, "There is no such request in the log.");
      return entry.ended;
    },
  }),
];
