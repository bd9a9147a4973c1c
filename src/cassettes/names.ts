import { lastUserText } from "../core/prompt.js";
import type { StoredRequest } from "../core/request.js";
import { sha256 } from "../core/sha256.js";
import type { Operation } from "../protocols/operation.js";
import { resolveOperation } from "../protocols/operation.js";
import { requestKey } from "./request.js";

const SLUG_LENGTH = 48;
const NAME_WITH_HINT = /(?:^|\/)([a-z][\w-]*)\.[^/]*\.([0-9a-f]{16})\.json$/;
const RESERVED_ON_WINDOWS = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/i;

function slugOf(text: string): string {
  const words = text
    .slice(0, 400)
    .replace(/\[REDACTED[^\]]*\]?/g, " ")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return (words ?? []).join("-").slice(0, SLUG_LENGTH).replace(/-$/, "");
}

/** The last thing that the human asked, if this is a generation request. */
export function promptOf({ codec, body }: Operation): string | undefined {
  return codec && lastUserText(codec.readPrompt(body));
}

/** `avey.chat-what-is-angina.<hash>.json`, from a redacted request. `attempt` sidesteps a name in use. */
export function cassetteName(request: StoredRequest, { routing }: Operation, attempt = 1): string {
  const operation = resolveOperation(request, routing);
  const slug = slugOf(`${operation.format ?? request.path} ${promptOf(operation) ?? ""}`) || "request";
  const name = `${request.provider}.${slug}${attempt > 1 ? `-${attempt}` : ""}.${requestKey(request)}.json`;
  return RESERVED_ON_WINDOWS.test(name) ? `_${name}` : name;
}

/** What a file's name suggests about it. Only its content is the truth. */
export function hintOf(path: string): { provider: string; key: string } | undefined {
  const [, provider, key] = NAME_WITH_HINT.exec(path) ?? [];
  return provider && key ? { provider, key } : undefined;
}

/** Whether a folder of this name can be made anywhere, and would be read again. */
export function isUsableFolder(name: string): boolean {
  const isPassedOver = /^\.|^node_modules$|\.json(?:\.|$)/i.test(name);
  return /^[^\\/:*?"<>|\p{Cc}]{1,200}$/u.test(name) && !isPassedOver && !RESERVED_ON_WINDOWS.test(name);
}

/** A folder name for any title: itself if every system can hold it, else a short slug and a hash. */
export function folderName(title: string): string {
  const isPortable = /^\w(?:[\w.-]{0,62}\w)?$/.test(title) && isUsableFolder(title);
  return isPortable ? title : `${slugOf(title) || "scope"}-${sha256(title).slice(0, 8)}`;
}
