import { CREATED_BASE } from "../../../core/answer.js";
import { jsonReply, plainReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { withExtraFields } from "../../common/extra-fields.js";
import { about, Collection, deleting, finderIn } from "../../common/stored/collection.js";
import { pageOf } from "../../common/stored/page.js";
import { readUpload } from "../../common/stored/upload.js";
import { refuse, refuseMissing } from "../../common/validation.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";

const PURPOSES = ["assistants", "batch", "fine-tune", "vision", "user_data", "evals"];
const BATCH_FILE_SECONDS = 30 * 24 * 3600;
const DEFAULT_PAGE = 10_000;

export interface StoredFile {
  readonly id: string;
  readonly filename: string;
  readonly purpose: string;
  readonly content: Buffer;
}

export class Files extends Collection<StoredFile> {}

function describe({ id, filename, purpose, content }: StoredFile, { provider }: HandlerContext): JsonObject {
  const expires_at = purpose.startsWith("batch") ? CREATED_BASE + BATCH_FILE_SECONDS : null;
  const state = { created_at: CREATED_BASE, expires_at, status: "processed", status_details: null };
  const file = { object: "file", id, purpose, filename, bytes: content.length, ...state };
  return withExtraFields(file, provider.dialect.fileFields);
}

const fileIn = finderIn(Files, (id) => new Refusal(404, `No such File object: ${id}`, { param: "id" }));

const upload: Handler = (context) => async () => {
  const { filename, content, form } = await readUpload(context);
  const { lenient } = context.provider;
  const purpose = form.get("purpose") ?? (lenient ? "" : refuseMissing("purpose"));
  if (typeof purpose !== "string" || !(lenient || PURPOSES.includes(purpose)))
    refuse("purpose", `expected one of ${PURPOSES.join(", ")}`);
  const file = { id: `file-${context.newId()}`, filename, purpose, content };
  return jsonReply(describe(context.storage.resource(Files).add(file, content.length), context));
};

const list: Handler = (context) => {
  const { request, storage } = context;
  const wanted = request.query?.purpose;
  const files = storage.resource(Files).all.filter(({ purpose }) => !wanted || purpose === wanted);
  const shown = files.map((file) => describe(file, context));
  const page = pageOf(shown, request, DEFAULT_PAGE);
  return () => jsonReply({ object: "list", ...page });
};

const download: Handler = (context) => {
  const { content } = fileIn(context);
  return () => plainReply(200, content, { "content-type": "application/octet-stream" });
};

export const FILES: readonly Action[] = [
  { method: "POST", handle: upload, takesAnyBody: true },
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{id}", handle: about(fileIn, describe) },
  { method: "GET", suffix: "/{id}/content", handle: download },
  { method: "DELETE", suffix: "/{id}", handle: deleting(Files, fileIn, { object: "file", deleted: true }) },
];
