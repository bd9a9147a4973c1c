import { once } from "node:events";
import * as z from "zod";
import { Refusal } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import {
  RemoteError,
  type RemoteResult,
  RemoteSweep,
  remoteSweepSchema,
  taskAnswerSchema,
} from "../sweep/remote-sweep.js";
import type { SweepReport } from "../sweep/report.js";
import { type ControlCall, route } from "./control-route.js";
import { describeScope } from "./scope-routes.js";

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

function sweepIn({ scope, params }: ControlCall): RemoteSweep {
  const sweep = scope.resource(Sweeps).get(String(params.id));
  if (!sweep) throw new Refusal(404, "There is no such sweep.");
  return sweep;
}

/** A sweep that is driven from outside: the server plans and judges, and the caller runs the code. */
export const SWEEP_ROUTES = [
  route({
    at: "POST /sweeps",
    summary: "Start a sweep whose runs the caller performs.",
    body: remoteSweepSchema,
    subject: "sweep",
    result: () => z.object({ id: z.int() }),
    creates: true,
    handle({ scope, services, body }) {
      const sweeps = scope.resource(Sweeps);
      if (sweeps.size >= LIMITS.sweepsPerScope)
        throw new Refusal(
          400,
          `A scope holds at most ${LIMITS.sweepsPerScope} sweeps. Delete those that are done.`,
        );
      const id = ++sweeps.lastId;
      sweeps.set(String(id), new RemoteSweep(scope, services, body));
      return { id };
    },
  }),
  route({
    at: "POST /sweeps/{id}/next",
    summary:
      "Answer the last `task`, and wait for the next: a scope to `run` the code in, two runs' results to `compare`, or at the end the `report`.",
    body: taskAnswerSchema,
    subject: "answer",
    result: () => z.looseObject({}),
    async handle(call) {
      const sweep = sweepIn(call);
      const task = await sweep.next(call.body);
      const { progress } = sweep;
      if ("report" in task) return { ...task, report: describeReport(task.report), progress };
      return { ...task, ...("run" in task && { run: describeScope(task.run, call) }), progress };
    },
  }),
  route({
    at: "GET /sweeps/{id}/tasks/{task}/over",
    summary: "Wait until a run is over, or judged to hang.",
    async handle(call) {
      const over = sweepIn(call).overSignal(Number(call.params.task));
      if (!over.aborted) await once(over, "abort");
    },
  }),
  route({
    at: "DELETE /sweeps/{id}",
    summary: "Stop a sweep, and free it.",
    handle(call) {
      sweepIn(call).close();
      call.scope.resource(Sweeps).delete(String(call.params.id));
    },
  }),
];
