// The files that generated answers link to.

import { LRUCache } from "lru-cache";
import type { MediaFile } from "../../core/answer.js";
import { plainReply } from "../../core/reply.js";
import { LIMITS } from "../../support/limits.js";
import { sha256 } from "../../support/sha256.js";
import type { Call } from "../call.js";
import type { Source } from "../source.js";

const FOLDER = "/generated-files/";
const NAME_CHARS = 32;

/** A file is named by its content, so all scopes can share them. */
const files = new LRUCache<string, Required<MediaFile>>({
  maxSize: LIMITS.linkedFileBytes,
  sizeCalculation: ({ bytes }) => bytes.length + NAME_CHARS,
});

export function linkTo({ base }: Call, file: Required<MediaFile>): string {
  const path = `${FOLDER}${sha256(file.bytes).slice(0, NAME_CHARS)}.${file.mediaType.split("/")[1]}`;
  files.set(path, file);
  return base + path;
}

/** The answer to a request for such a link. As at a provider's file host, it needs no key. */
export function download({ content: { stored } }: Call): Source | undefined {
  const file = stored.path.startsWith(FOLDER) ? files.get(stored.path) : undefined;
  if (!file) return undefined;
  const open: Source["open"] = () => ({
    reply: plainReply(200, file.bytes, { "content-type": file.mediaType }),
  });
  return { name: "generated", isStream: false, isLive: false, open };
}
