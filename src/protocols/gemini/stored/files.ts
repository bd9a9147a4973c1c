import { getMultipartBoundary, parseMultipart } from "@remix-run/multipart-parser";
import { plainReply, type Reply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { LIMITS } from "../../../support/limits.js";
import { sha256 } from "../../../support/sha256.js";
import { asString, parseObject } from "../../common/lenient.js";
import { Collection } from "../../common/stored/collection.js";
import { timeAfter } from "../../common/time.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";
import { fieldsOf } from "../fields.js";
import { collectionAt, type NamedResource, newName, Resources, resourceIn, TIMES } from "./resources.js";

const KEPT_SECONDS = 48 * 3600;

export interface GoogleFile extends NamedResource {
  readonly content: Buffer;
}

class Uploads extends Collection<{ id: string; file: JsonObject; chunks: Buffer[]; size: number }> {}

export function addFile(context: HandlerContext, given: JsonObject, content: Buffer): GoogleFile {
  const id = asString(given.name)?.replace(/^(?:files\/)?/, "files/") ?? newName("files", context);
  const body = {
    name: id,
    displayName: given.displayName,
    mimeType: given.mimeType ?? "application/octet-stream",
    sizeBytes: String(content.length),
    ...TIMES,
    expirationTime: timeAfter(KEPT_SECONDS),
    sha256Hash: btoa(sha256(content)),
    uri: `https://generativelanguage.googleapis.com/v1beta/${id}`,
    state: "ACTIVE",
    source: given.source ?? "UPLOADED",
  };
  const file = { id, content, describe: () => body };
  context.storage.resource(Resources).add(file, content.length);
  return file;
}

/** Stores what has been uploaded, and describes it. */
type Keeper = (context: HandlerContext, given: JsonObject, content: Buffer) => JsonObject;

/** Answers the request that ends an upload. */
type Finish = (given: JsonObject, content: Buffer) => Reply;

const stillActive = (headers = {}): Reply =>
  plainReply(200, "", {
    "content-type": "text/plain; charset=utf-8",
    "x-goog-upload-status": "active",
    ...headers,
  });

function start({ body, headers, base, request, storage, newId }: HandlerContext): Reply {
  const file = { mimeType: headers["x-goog-upload-header-content-type"], ...fieldsOf(body.file ?? body) };
  const { id } = storage.resource(Uploads).add({ id: newId(), file, chunks: [], size: 0 });
  // The URL is its own credential: Python's client sends no key to it.
  const url = `${base}${request.path}?upload_id=${id}&upload_protocol=resumable&key=upload`;
  return stillActive({ "x-goog-upload-url": url, location: url });
}

function addChunk(context: HandlerContext, id: string, finish: Finish): Reply {
  const { storage, headers, bytes } = context;
  const uploads = storage.resource(Uploads);
  const upload = uploads.get(id);
  if (!upload) throw new Refusal(404, "The upload was not found.");
  // A chunk that is sent again takes the place of the first try.
  const offset = Number(headers["x-goog-upload-offset"] ?? upload.size);
  if (offset === upload.size - (upload.chunks.at(-1)?.length ?? 0))
    upload.size -= upload.chunks.pop()?.length ?? 0;
  if (offset !== upload.size) throw new Refusal(400, `The upload is at offset ${upload.size}.`);
  if (upload.size + bytes.length > LIMITS.storedBytes) throw new Refusal(413, "The file is too large.");
  upload.chunks.push(bytes);
  upload.size += bytes.length;
  uploads.add(upload, upload.size);
  if (headers["x-goog-upload-command"] === "upload") return stillActive();
  uploads.delete(id);
  return finish(upload.file, Buffer.concat(upload.chunks));
}

/** The description and the content, as the two parts of one body. */
function uploadWhole(context: HandlerContext, boundary: string, finish: Finish): Reply {
  const limits = { boundary, maxFileSize: LIMITS.requestBytes };
  try {
    const [head, data] = parseMultipart(context.bytes, limits);
    const given = { mimeType: data?.mediaType, ...fieldsOf(parseObject(head?.text ?? "")?.file) };
    return finish(given, Buffer.from((data ?? head)?.bytes ?? []));
  } catch {
    throw new Refusal(400, "The body is not valid multipart.");
  }
}

export function uploadTo(path: string, keep: Keeper): Action[] {
  const handle: Handler = (context) => () => {
    const finish: Finish = (given, content) =>
      plainReply(200, JSON.stringify(keep(context, given, content)), { "x-goog-upload-status": "final" });
    const { upload_id, uploadType } = context.request.query ?? {};
    const mimeType = context.headers["content-type"];
    if (upload_id) return addChunk(context, String(upload_id), finish);
    if (uploadType === "media") return finish({ mimeType }, context.bytes);
    const boundary = getMultipartBoundary(mimeType ?? "");
    return boundary ? uploadWhole(context, boundary, finish) : start(context);
  };
  return ["POST", "PUT"].map((method) => ({ method, suffix: `upload/${path}`, handle, takesAnyBody: true }));
}

const download: Handler = (context) => {
  const { content } = resourceIn<GoogleFile>(context);
  return () => plainReply(200, content, { "content-type": "application/octet-stream" });
};

/** Their route is the root. */
export const FILES: readonly Action[] = [
  ...uploadTo("{version}/files", (...upload) => ({ file: addFile(...upload).describe() })),
  ...["", "download/"].map((prefix) => ({
    method: "GET",
    suffix: `${prefix}{version}/files/{id}:download`,
    handle: download,
  })),
  ...collectionAt("{version}/files", "files"),
];
