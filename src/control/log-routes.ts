import { Router } from "express";
import * as z from "zod";
import { Refusal } from "../core/errors.js";
import { lazy } from "../core/lazy.js";
import { validate } from "../core/validate.js";
import type { LogEntry } from "../log/log-entry.js";
import type { ControlContext } from "./context.js";

export const nextQuerySchema = lazy(() =>
  z.object({
    after: z.coerce.number<number>().int().optional().describe("A request's id. Default: the latest so far."),
  }),
);

/** A scope's log, and the two things in it that a test can wait for. */
export function logRoutes({ scopeOf }: ControlContext): Router {
  const routes = Router();

  routes.get("/requests", (request, response) => {
    response.json([...scopeOf(request).entries]);
  });
  routes.get("/requests/next", (request, response) => {
    const { after = Infinity } = validate(nextQuerySchema(), request.query, "query");
    const { entries, listeners } = scopeOf(request);
    const send = (entry: LogEntry): void => {
      listeners.delete(send);
      response.json(entry);
    };
    const arrived = [...entries].find(({ id }) => id > after);
    if (arrived) return send(arrived);
    listeners.add(send);
    response.on("close", () => listeners.delete(send));
  });
  routes.get("/requests/:id/ended", async (request, response) => {
    const entry = [...scopeOf(request).entries].find(({ id }) => String(id) === request.params.id);
    if (!entry) throw new Refusal(404, "There is no such request in the log.");
    response.json(await entry.ended);
  });
  return routes;
}
