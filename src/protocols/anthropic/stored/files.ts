import { CREATED_BASE } from "../../../core/answer.js";
import { Refusal } from "../../../core/errors.js";
import type { JsonObject } from "../../../core/json.js";
import { jsonReply } from "../../../core/reply.js";
import { Collection } from "../../common/stored/collection.js";
import { pageOf } from "../../common/stored/page.js";
import { readUpload } from "../../common/stored/upload.js";
import { isoTime } from "../../common/time.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";

type FileMetadata = JsonObject & { readonly id: string };

/** An uploaded file cannot be downloaded, so its content is not kept. */
class Files extends Collection<FileMetadata> {}

function fileIn({ params: { id }, storage }: HandlerContext): FileMetadata {
  const file = storage.resource(Files).get(id);
  if (!file) throw new Refusal(404, `File not found: ${id}`);
  return file;
}

const upload: Handler = (context) => async () => {
  const { filename, mimeType, content } = await readUpload(context);
  const file = {
    type: "file",
    id: `file_${context.newId()}`,
    size_bytes: content.length,
    created_at: isoTime(CREATED_BASE),
    filename,
    mime_type: mimeType,
    downloadable: false,
  };
  return jsonReply(context.storage.resource(Files).add(file));
};

const list: Handler = ({ request, storage }) => {
  const page = pageOf(storage.resource(Files).all, request);
  // Older SDKs go by last_id, and newer ones by next_page.
  return () => jsonReply({ ...page, next_page: page.has_more ? page.last_id : null });
};

const retrieve: Handler = (context) => {
  const file = fileIn(context);
  return () => jsonReply(file);
};

const download: Handler = (context) => {
  throw new Refusal(
    400,
    `File '${fileIn(context).id}' is not downloadable. Only files that a tool created are.`,
  );
};

const remove: Handler = (context) => {
  const { id } = fileIn(context);
  return () => {
    context.storage.resource(Files).delete(id);
    return jsonReply({ id, type: "file_deleted" });
  };
};

export const FILES: readonly Action[] = [
  { method: "POST", handle: upload, takesAnyBody: true },
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{id}", handle: retrieve },
  { method: "GET", suffix: "/{id}/content", handle: download },
  { method: "DELETE", suffix: "/{id}", handle: remove },
];
