import * as z from "zod";
import { jsonReply, plainReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { objectsIn } from "../../common/lenient.js";
import { BATCH_SECONDS, Batch, type BatchResult, jsonLines } from "../../common/stored/batch.js";
import { about, Collection, deleting, finderIn } from "../../common/stored/collection.js";
import type { JobState } from "../../common/stored/job.js";
import { pageOf } from "../../common/stored/page.js";
import { timeAfter } from "../../common/time.js";
import { anyObject, refuse, reject, shapeCheck } from "../../common/validation.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";

const DAY_SECONDS = 86_400;
const MOST_REQUESTS = 100_000;

const checkShape = shapeCheck(() => {
  const request = z.object({ custom_id: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/), params: anyObject() });
  return z.object({ requests: z.array(request).min(1).max(MOST_REQUESTS) });
});

interface StoredBatch {
  readonly id: string;
  /** Where it was created. */
  readonly path: string;
  readonly batch: Batch;
}

class Batches extends Collection<StoredBatch> {}

const batchIn = finderIn(Batches, (id) => new Refusal(404, `Message batch not found: ${id}`));

function describe(
  { id, path, batch }: StoredBatch,
  base: string,
  state: JobState,
  results: readonly BatchResult[] = [],
): JsonObject {
  const isEnded = state !== "running";
  const errored = results.filter(({ status }) => status >= 300).length;
  const allIf = (holds: boolean): number => (holds ? batch.lines.length : 0);
  return {
    id,
    type: "message_batch",
    processing_status: isEnded ? "ended" : "in_progress",
    request_counts: {
      processing: allIf(!isEnded),
      succeeded: results.length - errored,
      errored,
      canceled: allIf(state === "cancelled"),
      expired: 0,
    },
    ended_at: isEnded ? timeAfter(BATCH_SECONDS) : null,
    created_at: timeAfter(0),
    expires_at: timeAfter(DAY_SECONDS),
    archived_at: null,
    cancel_initiated_at: batch.job.isCancelled ? timeAfter(0) : null,
    results_url: isEnded ? `${base}${path}/${id}/results` : null,
  };
}

async function polled(stored: StoredBatch, { base }: HandlerContext): Promise<JsonObject> {
  const { state, results } = await stored.batch.poll();
  return describe(stored, base, state, results);
}

const create: Handler = (context) => {
  const { body, bytes, storage, base, newId } = context;
  const { path } = context.request;
  checkShape(body);
  const lines = objectsIn(body.requests).map(({ custom_id, params }) => ({
    customId: custom_id as string,
    body: params as JsonObject,
  }));
  if (new Set(lines.map(({ customId }) => customId)).size < lines.length)
    refuse("requests", "`custom_id`s must be unique within a batch");
  return () => {
    const batch = new Batch(context, path.slice(0, path.lastIndexOf("/")), lines);
    const stored = storage.resource(Batches).add({ id: `msgbatch_${newId()}`, path, batch }, bytes.length);
    return jsonReply(describe(stored, base, "running"));
  };
};

const list: Handler = (context) => async () => {
  const shown = await Promise.all(
    context.storage.resource(Batches).all.map((stored) => polled(stored, context)),
  );
  return jsonReply(pageOf(shown, context.request));
};

const cancel = about(batchIn, (stored, { base }) => {
  if (stored.batch.job.cancel() === "done")
    reject(`Batch ${stored.id} cannot be canceled, as it has already ended.`);
  return { ...describe(stored, base, "running"), processing_status: "canceling" };
});

function endedBatchIn(context: HandlerContext): StoredBatch {
  const stored = batchIn(context);
  if (stored.batch.job.poll() === "running") reject(`Batch ${stored.id} is still processing.`);
  return stored;
}

const results: Handler = (context) => {
  const { batch } = endedBatchIn(context);
  return async () => {
    const answered = (await batch.poll()).results;
    const lines = batch.lines.map(({ customId }, index) => {
      const { status, body } = answered[index] ?? {};
      if (status === undefined) return { custom_id: customId, result: { type: "canceled" } };
      return {
        custom_id: customId,
        result: status < 300 ? { type: "succeeded", message: body } : { type: "errored", error: body },
      };
    });
    return plainReply(200, jsonLines(lines), { "content-type": "application/x-jsonl" });
  };
};

/** Its route is that of Messages, and one step more. */
export const BATCHES: readonly Action[] = [
  { method: "POST", handle: create },
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{id}", handle: about(batchIn, polled) },
  { method: "GET", suffix: "/{id}/results", handle: results },
  { method: "POST", suffix: "/{id}/cancel", handle: cancel, takesAnyBody: true },
  {
    method: "DELETE",
    suffix: "/{id}",
    handle: deleting(Batches, endedBatchIn, { type: "message_batch_deleted" }),
  },
];
