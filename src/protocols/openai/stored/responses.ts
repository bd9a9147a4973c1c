import { jsonReply } from "../../../core/reply.js";
import { inputTokens } from "../../../core/tokens.js";
import { Refusal } from "../../../support/errors.js";
import { checkModel } from "../../admission.js";
import { about } from "../../common/stored/collection.js";
import { pageOf } from "../../common/stored/page.js";
import { refuse, reject } from "../../common/validation.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import { responsesCodec } from "../responses/index.js";
import { readPrompt } from "../responses/prompt.js";
import { checkKnownFields } from "../responses/request.js";
import { resume, unfinished } from "./background.js";
import { recall } from "./recall.js";
import { ResponseStore } from "./response-store.js";
import type { StoredResponse } from "./stored-response.js";

function responseIn({ params: { id }, storage }: HandlerContext): StoredResponse {
  const response = storage.resource(ResponseStore).response(id);
  if (!response) throw new Refusal(404, `Response with id '${id}' not found.`);
  return response;
}

const retrieve: Handler = (context) => {
  const response = responseIn(context);
  const { job } = response;
  if (context.body.stream !== true) {
    return () => {
      const state = job?.poll() ?? "done";
      return jsonReply(
        state === "done" ? response.body : unfinished(response, state === "running" ? "in_progress" : state),
      );
    };
  }
  if (!job || !response.kept.reply.framing) {
    const message =
      "This response cannot be streamed, as it was not created with `background` and `stream` set to true.";
    throw new Refusal(400, message, { param: "stream" });
  }
  const startingAfter = Number(context.request.query?.starting_after ?? -1);
  if (!Number.isInteger(startingAfter)) refuse("starting_after", "expected an integer");
  return () => resume(response, job, startingAfter);
};

const cancel = about(responseIn, (response) => {
  const state = response.job?.cancel();
  if (state !== "cancelled") reject(`Cannot cancel a ${state ? "completed" : "synchronous"} response.`);
  return unfinished(response, state);
});

const remove = about(responseIn, (response, { storage }) => {
  storage.resource(ResponseStore).delete(response);
  return { id: response.id, object: "response.deleted", deleted: true };
});

const listInput: Handler = (context) => {
  const page = pageOf(responseIn(context).inputItems.toReversed(), context.request);
  return () => jsonReply({ object: "list", ...page });
};

const countInput: Handler = (context) => {
  const { body, storage } = context;
  if (typeof body.model === "string") checkModel({ ...context, codec: responsesCodec }, body.model);
  checkKnownFields(body, context);
  const recalled = recall(body, storage);
  if (recalled?.refusal) throw recalled.refusal;
  return () =>
    jsonReply({
      object: "response.input_tokens",
      input_tokens: inputTokens(readPrompt(recalled?.body ?? body)),
    });
};

/** Its route ends in `{id}`. */
export const STORED_RESPONSES: readonly Action[] = [
  {
    method: "GET",
    handle: retrieve,
    read: (_body, _params, { query }) => ({ stream: /^true$/i.test(`${query?.stream}`) }),
  },
  { method: "DELETE", handle: remove },
  { method: "POST", suffix: "/cancel", handle: cancel, takesAnyBody: true },
  { method: "GET", suffix: "/input_items", handle: listInput },
];

export const INPUT_TOKENS: readonly Action[] = [{ method: "POST", handle: countInput }];
