import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { decodeText } from "../../../support/json-text.js";
import { asObject, asString, parseObject } from "../../common/lenient.js";
import { Batch, jsonLines } from "../../common/stored/batch.js";
import { about } from "../../common/stored/collection.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import { fieldsOf, listOf } from "../fields.js";
import { addFile, type GoogleFile } from "./files.js";
import { collectionAt, type NamedResource, newName, Resources, resourceIn, TIMES } from "./resources.js";

const TYPE = "type.googleapis.com/google.ai.generativelanguage.v1main.GenerateContentBatch";
const STATES = { pending: "PENDING", running: "RUNNING", done: "SUCCEEDED", cancelled: "CANCELLED" };

function entriesOf({ fileName, requests }: JsonObject, context: HandlerContext): JsonObject[] {
  if (typeof fileName !== "string") return listOf(asObject(requests).requests);
  const lines = decodeText(resourceIn<GoogleFile>(context, fileName).content).split("\n");
  return lines.flatMap<JsonObject>((line, index) => {
    const entry = parseObject(line);
    if (entry || line.trim() === "") return entry ?? [];
    throw new Refusal(400, `Line ${index + 1} of the batch's file is not a JSON object.`);
  });
}

export const createBatch: Handler = (context) => {
  const { displayName, inputConfig } = fieldsOf(context.body.batch);
  const input = fieldsOf(inputConfig);
  const entries = entriesOf(input, context);
  if (entries.length === 0) throw new Refusal(400, "The batch has no requests.");
  return () => {
    const id = newName("batches", context);
    const lines = entries.map(({ request, key }) => ({
      customId: asString(key) ?? "",
      body: asObject(request),
    }));
    const batch = new Batch(context, context.request.path.replace(/:\w+$/, ":generateContent"), lines);
    let output: JsonObject | undefined;
    const operation = (state: keyof typeof STATES, failed = 0): JsonObject => {
      const counts = output
        ? { successfulRequestCount: `${lines.length - failed}`, failedRequestCount: `${failed}` }
        : { pendingRequestCount: `${lines.length}` };
      const batchStats = { requestCount: `${lines.length}`, ...counts };
      const model = `models/${context.params.model}`;
      return {
        name: id,
        metadata: {
          "@type": TYPE,
          model,
          displayName,
          output,
          ...TIMES,
          batchStats,
          state: `BATCH_STATE_${STATES[state]}`,
          name: id,
        },
        done: state === "done" || state === "cancelled" || undefined,
        response: output && { "@type": `${TYPE}Output`, ...output },
      };
    };
    const describe = async (): Promise<JsonObject> => {
      const { state, results } = await batch.poll();
      const answers = results.map(({ status, body }, index) => {
        const { key, metadata } = entries[index] as JsonObject;
        return { ...(status === 200 ? { response: body } : { error: asObject(body).error }), key, metadata };
      });
      if (state === "done")
        output ??= input.fileName
          ? { responsesFile: addFile(context, { source: "GENERATED" }, Buffer.from(jsonLines(answers))).id }
          : { inlinedResponses: { inlinedResponses: answers } };
      return operation(state, results.filter(({ status }) => status !== 200).length);
    };
    context.storage.resource(Resources).add({ id, describe, batch } as NamedResource, context.bytes.length);
    return jsonReply(operation("pending"));
  };
};

const cancel = about(resourceIn<NamedResource & { batch: Batch }>, ({ batch }) => {
  batch.job.cancel();
  return {};
});

export const BATCHES: readonly Action[] = [
  { method: "POST", suffix: "/{id}:cancel", handle: cancel, takesAnyBody: true },
  ...collectionAt("", "operations"),
];
