import { joinFrames } from "../../../core/frame.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { asString, objectsIn } from "../../common/lenient.js";
import { about, Collection, finderIn } from "../../common/stored/collection.js";
import { KeptReply } from "../../common/stored/kept-reply.js";
import type { Action } from "../../protocol.js";
import type { Recalled, Storage } from "../../state.js";
import { interactionsCodec } from "./codec.js";
import { stepsIn } from "./request.js";

class Interactions extends Collection<{ id: string; input: JsonObject[]; body(): JsonObject }> {}

const notFound = (id: unknown): Refusal => new Refusal(404, `Interaction ${id} not found.`);

function recall(body: JsonObject, storage: Storage): Recalled {
  const kept = storage.resource(Interactions);
  const previousId = asString(body.previous_interaction_id);
  const previous = kept.get(previousId);
  const input = [...(previous?.input ?? []), ...objectsIn(previous?.body().steps), ...stepsIn(body.input)];
  return {
    body: { ...body, input },
    history: undefined,
    refusal: previousId && !previous ? notFound(previousId) : undefined,
    remember(source, { requestBytes }) {
      if (body.store === false) return { reply: source };
      const reply = new KeptReply(source, () => {});
      // The id comes first, and most interactions are never read again.
      const id = /"id":\s*"([^"]+)"/.exec(String(joinFrames(source.body.frames.slice(0, 1))))?.[1];
      if (id) kept.add({ id, input, body: () => reply.plainBody(interactionsCodec) }, requestBytes);
      return { reply: reply.reply };
    },
  };
}

const interactionIn = finderIn(Interactions, notFound);

const remove = about(interactionIn, ({ id }, { storage }) => {
  storage.resource(Interactions).delete(id);
  return {};
});

export const INTERACTIONS: readonly Action[] = [
  { method: "POST", codec: interactionsCodec, recall },
  { method: "GET", suffix: "/{id}", handle: about(interactionIn, ({ body }) => body()) },
  { method: "DELETE", suffix: "/{id}", handle: remove },
];
