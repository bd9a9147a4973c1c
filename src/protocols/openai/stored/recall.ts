import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { asString } from "../../common/lenient.js";
import type { Recalled, Storage } from "../../state.js";
import { conversationIdOf, itemType } from "../responses/prompt.js";
import { runInBackground } from "./background.js";
import { Conversations, conversationBody, conversationNotFound, StoredConversation } from "./conversation.js";
import { itemsIn } from "./items.js";
import { ResponseStore } from "./response-store.js";
import type { History } from "./stored-response.js";

const NO_HISTORY: History = { items: [], isWhole: true };
const UNKNOWN_HISTORY: History = { items: [], isWhole: false };

/** What comes before a request's own input, or why that is not known. */
function historyBefore(body: JsonObject, storage: Storage): History | Refusal {
  const previousId = asString(body.previous_response_id);
  const conversationId = conversationIdOf(body);
  if (previousId && conversationId) {
    const message =
      "Mutually exclusive parameters: ''. Ensure you are only providing one of: 'previous_response_id' or 'conversation'.";
    return new Refusal(400, message, { code: "mutually_exclusive_parameters" });
  }
  if (conversationId) {
    return (
      storage.resource(Conversations).get(conversationId)?.history ?? conversationNotFound(conversationId)
    );
  }
  if (!previousId) return NO_HISTORY;
  return (
    storage.resource(ResponseStore).response(previousId)?.history ??
    storage.connection?.(ResponseStore).response(previousId)?.history ??
    new Refusal(400, `Previous response with id '${previousId}' not found.`, {
      param: "previous_response_id",
      code: "previous_response_not_found",
    })
  );
}

/** The request's own items, with each known reference replaced by its item. */
function resolvedInput(items: readonly JsonObject[], earlier: History, storage: Storage): JsonObject[] {
  return items.map((item) => {
    if (itemType(item) !== "item_reference") return item;
    return (
      storage.resource(ResponseStore).item(item.id) ?? earlier.items.find(({ id }) => id === item.id) ?? item
    );
  });
}

function itemNotFound({ id }: JsonObject, { store }: JsonObject): Refusal {
  const advice =
    " Items are not persisted when `store` is set to false. Try again with `store` set to true, or remove this item from your input.";
  return new Refusal(404, `Item with id '${id}' not found.${store === false ? advice : ""}`, {
    param: "input",
  });
}

/** A conversation that only a cassette or the live provider knows counts as known from its first use on. */
function conversationFor(id: string, conversations: Conversations): StoredConversation {
  return conversations.get(id) ?? new StoredConversation(id, conversationBody(id), false);
}

/** A Responses request, with its previous response, conversation and item references filled in. */
export function recall(body: JsonObject, storage: Storage): Recalled | undefined {
  if (!storage.dialect.responsesStore) return undefined;
  const found = historyBefore(body, storage);
  const before = found instanceof Refusal ? UNKNOWN_HISTORY : found;
  const given = itemsIn(body.input);
  const input = resolvedInput(given, before, storage);
  const unknownItem = input.find((item) => itemType(item) === "item_reference");
  const earlier = unknownItem ? { ...before, isWhole: false } : before;
  const isAsSent = earlier.items.length === 0 && input.every((item, index) => item === given[index]);

  const remember: Recalled["remember"] = (reply, { isEmulated, requestBytes }) => {
    const conversationId = conversationIdOf(body);
    const isBackground = body.background === true;
    if (body.store === false && !isBackground) {
      // A WebSocket can still continue from it.
      return {
        reply:
          storage.connection?.(ResponseStore).add(earlier, input, reply, requestBytes).kept.reply ?? reply,
      };
    }
    const response = storage.resource(ResponseStore).add(earlier, input, reply, requestBytes);
    const conversations = storage.resource(Conversations);
    const forget = conversationId
      ? conversations.append(conversationFor(conversationId, conversations), response, response.bytes)
      : undefined;
    return {
      forget,
      ...(isBackground && isEmulated ? runInBackground(response, storage) : { reply: response.kept.reply }),
    };
  };
  return {
    body: isAsSent ? body : { ...body, input: [...earlier.items, ...input] },
    history: earlier.isWhole ? earlier.items : undefined,
    refusal: found instanceof Refusal ? found : unknownItem && itemNotFound(unknownItem, body),
    remember,
  };
}
