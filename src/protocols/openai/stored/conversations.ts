import { joinFrames } from "../../../core/frame.js";
import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { decodeText } from "../../../support/json-text.js";
import { asString, objectsIn, parseObject } from "../../common/lenient.js";
import { about, deleting, finderIn } from "../../common/stored/collection.js";
import { pageOf, wholePage } from "../../common/stored/page.js";
import { refuse, refuseMissing } from "../../common/validation.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import type { Recalled, Storage } from "../../state.js";
import { Conversations, conversationBody, conversationNotFound, StoredConversation } from "./conversation.js";
import { listedItems } from "./items.js";

const MOST_ITEMS_AT_ONCE = 20;

function checkItems({ items }: JsonObject): void {
  if (items != null && !Array.isArray(items)) refuse("items", "expected an array");
  if (objectsIn(items).length > MOST_ITEMS_AT_ONCE)
    refuse("items", `at most ${MOST_ITEMS_AT_ONCE} may be added at a time`);
}

const conversationIn = finderIn(Conversations, conversationNotFound);

function itemIn(context: HandlerContext): JsonObject {
  const { item: id } = context.params;
  const item = conversationIn(context).history.items.find((other) => other.id === id);
  if (!item) throw new Refusal(404, `Item with id '${id}' not found in conversation.`);
  return item;
}

const create: Handler = ({ body, newId }) => {
  checkItems(body);
  return () => jsonReply(conversationBody(`conv_${newId()}`, body.metadata));
};

/** A new conversation is stored from its reply, so that one from a cassette is known too. */
function recallCreation(body: JsonObject, storage: Storage): Recalled {
  const remember: Recalled["remember"] = (reply, { requestBytes }) => {
    const created = parseObject(decodeText(joinFrames(reply.body.frames))) ?? {};
    const id = asString(created.id);
    const ownItems = listedItems(objectsIn(body.items), id);
    if (id)
      storage.resource(Conversations).append(new StoredConversation(id, created), { ownItems }, requestBytes);
    return { reply };
  };
  return { body, history: [], remember };
}

const update: Handler = (context) => {
  const conversation = conversationIn(context);
  const { metadata } = context.body;
  if (metadata === undefined) refuseMissing("metadata");
  return () => {
    conversation.body = { ...conversation.body, metadata: metadata ?? {} };
    return jsonReply(conversation.body);
  };
};

const remove = deleting(Conversations, conversationIn, { object: "conversation.deleted", deleted: true });

const listItems: Handler = (context) => {
  const page = pageOf(conversationIn(context).history.items.toReversed(), context.request);
  return () => jsonReply({ object: "list", ...page });
};

const addItems: Handler = (context) => {
  const { body, bytes, storage, newId } = context;
  const conversation = conversationIn(context);
  if (body.items == null) refuseMissing("items");
  checkItems(body);
  return () => {
    const ownItems = listedItems(objectsIn(body.items), newId());
    storage.resource(Conversations).append(conversation, { ownItems }, bytes.length);
    return jsonReply({ object: "list", ...wholePage(ownItems) });
  };
};

const removeItem = about(itemIn, ({ id }, context) => {
  const conversation = conversationIn(context);
  conversation.deleteItem(id);
  return conversation.body;
});

export const CONVERSATIONS: readonly Action[] = [
  { method: "POST", handle: create, recall: recallCreation, takesAnyBody: true },
  { method: "GET", suffix: "/{id}", handle: about(conversationIn, ({ body }) => body) },
  { method: "POST", suffix: "/{id}", handle: update },
  { method: "DELETE", suffix: "/{id}", handle: remove },
  { method: "GET", suffix: "/{id}/items", handle: listItems },
  { method: "POST", suffix: "/{id}/items", handle: addItems },
  { method: "GET", suffix: "/{id}/items/{item}", handle: about(itemIn, (item) => item) },
  { method: "DELETE", suffix: "/{id}/items/{item}", handle: removeItem },
];
