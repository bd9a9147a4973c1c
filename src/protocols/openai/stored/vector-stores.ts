import * as z from "zod";
import { CREATED_BASE } from "../../../core/answer.js";
import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { asArray, objectsIn } from "../../common/lenient.js";
import { Collection } from "../../common/stored/collection.js";
import { pageOf } from "../../common/stored/page.js";
import { anyObject, shapeCheck } from "../../common/validation.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import { Files } from "./files.js";
import { type IndexedFile, search, textOf } from "./vector-search.js";

interface VectorStore {
  readonly id: string;
  readonly settings: JsonObject;
  readonly files: Map<string, IndexedFile>;
  readonly batches: Map<string, readonly IndexedFile[]>;
}

class VectorStores extends Collection<VectorStore> {}

const CHUNKING = { type: "static", static: { max_chunk_size_tokens: 800, chunk_overlap_tokens: 400 } };
const MADE = { created_at: CREATED_BASE, status: "completed" };

const checkShape = shapeCheck(() =>
  z.object({
    name: z.string().nullish(),
    file_ids: z.array(z.string()).max(2000).nullish(),
    files: z
      .array(z.object({ file_id: z.string() }))
      .max(2000)
      .nullish(),
    attributes: anyObject().nullish(),
  }),
);

function found<Item>(item: Item | undefined, kind: string, id: unknown): Item {
  if (item) return item;
  throw new Refusal(404, `No ${kind} found with id '${id}'.`);
}

const storeIn = ({ params: { id }, storage }: HandlerContext): VectorStore =>
  found(storage.resource(VectorStores).get(id), "vector store", id);

const countsOf = (total: number): JsonObject => ({
  in_progress: 0,
  completed: total,
  failed: 0,
  cancelled: 0,
  total,
});

function describe({ id, settings, files }: VectorStore): JsonObject {
  const usage_bytes = [...files.values()].reduce((sum, { file }) => sum + file.content.length, 0);
  const usual = { name: null, description: null, expires_after: null, expires_at: null, metadata: {} };
  return {
    id,
    object: "vector_store",
    ...MADE,
    last_active_at: CREATED_BASE,
    usage_bytes,
    file_counts: countsOf(files.size),
    ...usual,
    ...settings,
  };
}

function describeFile({ file, attributes }: IndexedFile, store: VectorStore): JsonObject {
  const usage_bytes = file.content.length;
  return {
    id: file.id,
    object: "vector_store.file",
    ...MADE,
    usage_bytes,
    vector_store_id: store.id,
    last_error: null,
    chunking_strategy: CHUNKING,
    attributes,
  };
}

function describeBatch(id: string, store: VectorStore): JsonObject {
  const { length } = found(store.batches.get(id), "file batch", id);
  return {
    id,
    object: "vector_store.files_batch",
    ...MADE,
    vector_store_id: store.id,
    file_counts: countsOf(length),
  };
}

function settingsIn({ name, description, metadata, expires_after }: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries({ name, description, metadata, expires_after }).filter(([, value]) => value != null),
  );
}

/** Files are ready as soon as they are added. None is added if one is unknown. */
function addFiles({ storage }: HandlerContext, store: VectorStore, body: JsonObject): IndexedFile[] {
  const entries = [
    ...asArray(body.file_ids).map((file_id) => ({ ...body, file_id })),
    ...objectsIn(body.files),
  ];
  const files = entries.map(({ file_id, attributes }: JsonObject) => ({
    file: found(storage.resource(Files).get(file_id as string), "file", file_id),
    attributes: (attributes ?? {}) as JsonObject,
  }));
  for (const entry of files) store.files.set(entry.file.id, entry);
  return files;
}

const listOf = (items: JsonObject[], { request }: HandlerContext): JsonObject => ({
  object: "list",
  ...pageOf(items, request),
});

const listFiles = (files: Iterable<IndexedFile>, store: VectorStore, context: HandlerContext): JsonObject =>
  listOf(
    [...files].reverse().map((file) => describeFile(file, store)),
    context,
  );

const create: Handler = (context) => {
  checkShape(context.body);
  return () => {
    const store = {
      id: `vs_${context.newId()}`,
      settings: settingsIn(context.body),
      files: new Map(),
      batches: new Map(),
    };
    addFiles(context, store, context.body);
    return jsonReply(describe(context.storage.resource(VectorStores).add(store)));
  };
};

function onStore(
  method: string,
  path: string,
  answer: (store: VectorStore, context: HandlerContext) => JsonObject,
): Action {
  const handle: Handler = (context) => {
    const store = storeIn(context);
    checkShape(context.body);
    return () => jsonReply(answer(store, context));
  };
  return { method, suffix: `/{id}${path}`, handle, takesAnyBody: path.endsWith("/cancel") };
}

function onFile(
  method: string,
  path: string,
  answer: (file: IndexedFile, store: VectorStore, body: JsonObject) => JsonObject,
): Action {
  return onStore(method, `/files/{file}${path}`, (store, { params: { file = "" }, body }) =>
    answer(found(store.files.get(file), "file", file), store, body),
  );
}

export const VECTOR_STORES: readonly Action[] = [
  { method: "POST", handle: create },
  {
    method: "GET",
    handle: (context) => () =>
      jsonReply(listOf(context.storage.resource(VectorStores).all.map(describe), context)),
  },
  onStore("GET", "", describe),
  onStore("POST", "", (store, { body }) => {
    Object.assign(store.settings, settingsIn(body));
    return describe(store);
  }),
  onStore("DELETE", "", ({ id }, { storage }) => {
    storage.resource(VectorStores).delete(id);
    return { id, object: "vector_store.deleted", deleted: true };
  }),
  onStore("POST", "/search", ({ files }, { body }) => search([...files.values()], body)),
  onStore("POST", "/files", (store, context) =>
    describeFile(addFiles(context, store, { files: [context.body] })[0] as IndexedFile, store),
  ),
  onStore("GET", "/files", (store, context) => listFiles(store.files.values(), store, context)),
  onFile("GET", "", describeFile),
  onFile("POST", "", (file, store, { attributes }) =>
    describeFile(Object.assign(file, { attributes: attributes ?? {} }), store),
  ),
  onFile("DELETE", "", ({ file: { id } }, store) => ({
    id,
    object: "vector_store.file.deleted",
    deleted: store.files.delete(id),
  })),
  onFile("GET", "/content", (file) => ({
    object: "vector_store.file_content.page",
    data: [{ type: "text", text: textOf(file) }],
    has_more: false,
    next_page: null,
  })),
  onStore("POST", "/file_batches", (store, context) => {
    const id = `vsfb_${context.newId()}`;
    store.batches.set(id, addFiles(context, store, context.body));
    return describeBatch(id, store);
  }),
  onStore("GET", "/file_batches/{batch}", (store, { params: { batch = "" } }) => describeBatch(batch, store)),
  onStore("POST", "/file_batches/{batch}/cancel", (store, { params: { batch = "" } }) =>
    describeBatch(batch, store),
  ),
  onStore("GET", "/file_batches/{batch}/files", (store, context) => {
    const { batch = "" } = context.params;
    return listFiles(found(store.batches.get(batch), "file batch", batch), store, context);
  }),
];
