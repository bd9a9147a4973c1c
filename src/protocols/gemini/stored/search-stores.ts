import { jsonReply } from "../../../core/reply.js";
import type { JsonObject } from "../../../support/json.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import { fieldsOf } from "../fields.js";
import { type GoogleFile, uploadTo } from "./files.js";
import { collectionAt, newName, Resources, resourceIn, TIMES } from "./resources.js";

function keep(context: HandlerContext, collection: string, fields: JsonObject): JsonObject {
  const body = { name: newName(collection, context), ...fields };
  context.storage.resource(Resources).add({ id: body.name, describe: () => body });
  return body;
}

/** A document is ready at once, so its operation is done from the start. Its content is not kept. */
function addDocument(context: HandlerContext, given: JsonObject, content: Buffer): JsonObject {
  const parent = resourceIn(context).id;
  const { displayName, customMetadata, mimeType } = given;
  const fields = {
    displayName,
    customMetadata,
    mimeType,
    sizeBytes: `${content.length}`,
    state: "STATE_ACTIVE",
  };
  const { name: documentName } = keep(context, `${parent}/documents`, { ...fields, ...TIMES });
  return keep(context, `${parent}/operations`, { done: true, response: { parent, documentName } });
}

const create: Handler = (context) => () =>
  jsonReply(keep(context, "fileSearchStores", { displayName: fieldsOf(context.body).displayName, ...TIMES }));

const importFile: Handler = (context) => {
  const given = fieldsOf(context.body);
  const { content } = resourceIn<GoogleFile>(context, String(given.fileName));
  return () => jsonReply(addDocument(context, given, content));
};

const STORES = "{version}/fileSearchStores";

/** Their route is the root. */
export const SEARCH_STORES: readonly Action[] = [
  { method: "POST", suffix: STORES, handle: create },
  { method: "POST", suffix: `${STORES}/{store}:importFile`, handle: importFile },
  ...uploadTo(`${STORES}/{store}:uploadToFileSearchStore`, addDocument),
  ...collectionAt(STORES, "fileSearchStores"),
  ...collectionAt(`${STORES}/{store}/documents`, "documents"),
  ...collectionAt(`${STORES}/{store}/operations`, "operations"),
];
