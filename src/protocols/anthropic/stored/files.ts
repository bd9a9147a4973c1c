import { CREATED_BASE } from "../../../core/answer.js";
import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { about, Collection, deleting, finderIn } from "../../common/stored/collection.js";
import { pageOf } from "../../common/stored/page.js";
import { readUpload } from "../../common/stored/upload.js";
import { isoTime } from "../../common/time.js";
import type { Action, Handler } from "../../protocol.js";

type FileMetadata = JsonObject & { readonly id: string };

/** An uploaded file cannot be downloaded, so its content is not kept. */
class Files extends Collection<FileMetadata> {}

const fileIn = finderIn(Files, (id) => new Refusal(404, `File not found: ${id}`));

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

const download: Handler = (context) => {
  throw new Refusal(
    400,
    `File '${fileIn(context).id}' is not downloadable. Only files that a tool created are.`,
  );
};

export const FILES: readonly Action[] = [
  { method: "POST", handle: upload, takesAnyBody: true },
  { method: "GET", handle: list },
  { method: "GET", suffix: "/{id}", handle: about(fileIn, (file) => file) },
  { method: "GET", suffix: "/{id}/content", handle: download },
  { method: "DELETE", suffix: "/{id}", handle: deleting(Files, fileIn, { type: "file_deleted" }) },
];
