import { once } from "node:events";
import { type Request, Router } from "express";
import { Refusal } from "../core/errors.js";
import { validate } from "../core/validate.js";
import {
  RemoteError,
  type RemoteResult,
  RemoteSweep,
  remoteSweepSchema,
  taskAnswerSchema,
} from "../sweep/remote-sweep.js";
import type { SweepReport } from "../sweep/report.js";
import { type ControlContext, jsonBody } from "./context.js";
import { describeScope } from "./scope-routes.js";

const MOST_SWEEPS = 100;

/** The sweeps of one scope that are under way. */
class Sweeps extends Map<string, RemoteSweep> {
  lastId = 0;

  close(): void {
    for (const sweep of this.values()) sweep.close();
  }
}

/** Each run names the task whose result or error it is about. */
function describeReport(report: SweepReport<RemoteResult>): object {
  const runs = report.runs.map(({ result, error, ...run }) => ({
    ...run,
    task: error instanceof RemoteError ? error.task : result?.task,
  }));
  const { expected, expectedInShort } = report;
  return { ...report.toJSON(), runs, expected: expected.task, expectedInShort, text: String(report) };
}

/** A sweep that is driven from outside: the server plans and judges, and the caller runs the code. */
export function sweepRoutes(context: ControlContext): Router {
  const { services, scopeOf } = context;
  const sweepIn = (request: Request): RemoteSweep => {
    const sweep = scopeOf(request).resource(Sweeps).get(String(request.params.id));
    if (!sweep) throw new Refusal(404, "There is no such sweep.");
    return sweep;
  };
  const routes = Router();

  routes.post("/sweeps", async (request, response) => {
    const options = validate(remoteSweepSchema(), await jsonBody(request), "sweep");
    const scope = scopeOf(request);
    const sweeps = scope.resource(Sweeps);
    if (sweeps.size >= MOST_SWEEPS)
      throw new Refusal(400, `A scope holds at most ${MOST_SWEEPS} sweeps. Delete those that are done.`);
    const id = ++sweeps.lastId;
    sweeps.set(String(id), new RemoteSweep(scope, services, options));
    response.status(201).json({ id });
  });
  routes.post("/sweeps/:id/next", async (request, response) => {
    const answer = validate(taskAnswerSchema(), await jsonBody(request), "answer");
    const sweep = sweepIn(request);
    const task = await sweep.next(answer);
    const { progress } = sweep;
    if ("report" in task) response.json({ report: describeReport(task.report), progress });
    else
      response.json({
        ...task,
        ...("run" in task && { run: describeScope(task.run, request, context) }),
        progress,
      });
  });
  routes.get("/sweeps/:id/tasks/:task/over", async (request, response) => {
    const over = sweepIn(request).overSignal(Number(request.params.task));
    if (!over.aborted) await once(over, "abort");
    response.status(204).end();
  });
  routes.delete("/sweeps/:id", (request, response) => {
    sweepIn(request).close();
    scopeOf(request).resource(Sweeps).delete(request.params.id);
    response.status(204).end();
  });
  return routes;
}
