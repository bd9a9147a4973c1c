import * as z from "zod";
import { CREATED_BASE } from "../../../core/answer.js";
import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { Random } from "../../../support/random.js";
import { BATCH_SECONDS, Batch, type BatchResult, jsonLines } from "../../common/stored/batch.js";
import { about, Collection, finderIn } from "../../common/stored/collection.js";
import { pageOf } from "../../common/stored/page.js";
import { refuse, shapeCheck } from "../../common/validation.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import { readBatchInput } from "./batch-input.js";
import { Files } from "./files.js";

const DAY_SECONDS = 86_400;
const ENDED_AT = CREATED_BASE + BATCH_SECONDS;

const checkShape = shapeCheck(() =>
  z.object({
    input_file_id: z.string(),
    endpoint: z.string().startsWith("/"),
    completion_window: z.literal("24h"),
  }),
);

interface StoredBatch {
  readonly id: string;
  /** As it is first shown. */
  readonly body: JsonObject;
  readonly batch: Batch;
  readonly errors: readonly JsonObject[];
  /** What it shows once it has completed. */
  completion?: JsonObject;
}

class Batches extends Collection<StoredBatch> {}

const batchIn = finderIn(Batches, (id) => new Refusal(404, `No batch found with id '${id}'.`));

/** Writes the successes into one file, and the failures into another. */
function complete(id: string, results: readonly BatchResult[], files: Files): JsonObject {
  const random = new Random(id);
  const write = (kind: string, chosen: readonly BatchResult[]): string | null => {
    if (chosen.length === 0) return null;
    const lines = chosen.map(({ customId, status, body }) => ({
      id: `batch_req_${random.id()}`,
      custom_id: customId,
      response: { status_code: status, request_id: `req_${random.id()}`, body },
      error: null,
    }));
    const content = Buffer.from(jsonLines(lines));
    return files.add(
      { id: `file-${random.id()}`, filename: `${id}_${kind}.jsonl`, purpose: "batch_output", content },
      content.length,
    ).id;
  };
  const failures = results.filter(({ status }) => status >= 300);
  return {
    status: "completed",
    output_file_id: write(
      "output",
      results.filter(({ status }) => status < 300),
    ),
    error_file_id: write("error", failures),
    finalizing_at: ENDED_AT,
    completed_at: ENDED_AT,
    request_counts: {
      total: results.length,
      completed: results.length - failures.length,
      failed: failures.length,
    },
  };
}

async function describe(stored: StoredBatch, { storage }: HandlerContext): Promise<JsonObject> {
  const { id, body, batch, errors } = stored;
  if (errors.length > 0)
    return { ...body, status: "failed", failed_at: CREATED_BASE, errors: { object: "list", data: errors } };
  const { state, results } = await batch.poll();
  const started = {
    ...body,
    in_progress_at: CREATED_BASE,
    request_counts: { total: batch.lines.length, completed: 0, failed: 0 },
  };
  if (state === "running") return { ...started, status: "in_progress" };
  if (state === "cancelled")
    return { ...started, status: state, cancelling_at: CREATED_BASE, cancelled_at: CREATED_BASE };
  stored.completion ??= complete(id, results, storage.resource(Files));
  return { ...started, ...stored.completion };
}

const create: Handler = (context) => {
  const { body: given, storage, newId } = context;
  checkShape(given);
  const { input_file_id, endpoint, completion_window, metadata = null } = given;
  const file = storage.resource(Files).get(input_file_id as string);
  if (file?.purpose !== "batch")
    refuse("input_file_id", `no file with the purpose 'batch' has the id '${input_file_id}'`);
  return () => {
    const id = `batch_${newId()}`;
    const unset =
      "errors output_file_id error_file_id in_progress_at finalizing_at completed_at failed_at expired_at cancelling_at cancelled_at";
    const body = {
      ...{ id, object: "batch", endpoint, input_file_id, completion_window, status: "validating", metadata },
      ...Object.fromEntries(unset.split(" ").map((field) => [field, null])),
      created_at: CREATED_BASE,
      expires_at: CREATED_BASE + DAY_SECONDS,
      request_counts: { total: 0, completed: 0, failed: 0 },
    };
    const { lines, errors } = readBatchInput(file.content, endpoint as string);
    // Hosts write the endpoint with or without /v1, whatever their own base path is.
    const path =
      context.request.path.replace(/\/batches$/, "") + (endpoint as string).replace(/^\/v1(?=\/)/, "");
    storage
      .resource(Batches)
      .add({ id, body, batch: new Batch(context, path, lines), errors }, file.content.length);
    return jsonReply(body);
  };
};

const cancel = about(batchIn, async (stored, context) => {
  if (stored.errors.length === 0) stored.batch.job.cancel();
  const shown = await describe(stored, context);
  if (shown.status !== "cancelled")
    throw new Refusal(409, `Cannot cancel a batch with status '${shown.status}'.`, {
      headers: { "x-should-retry": "false" },
    });
  return { ...shown, status: "cancelling", cancelled_at: null };
});

const list: Handler = (context) => async () => {
  const shown = await Promise.all(
    context.storage.resource(Batches).all.map((stored) => describe(stored, context)),
  );
  return jsonReply({ object: "list", ...pageOf(shown, context.request) });
};

export const BATCHES: readonly Action[] = [
  { method: "POST", handle: create },
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{id}", handle: about(batchIn, describe) },
  { method: "POST", suffix: "/{id}/cancel", handle: cancel, takesAnyBody: true },
];
