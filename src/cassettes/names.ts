import { lastUserText, openingUserText } from "../core/prompt.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { lazy } from "../support/lazy.js";
import { sha256 } from "../support/sha256.js";
import { requestKey } from "./request.js";

const SLUG_LENGTH = 48;
/** A hash of 16 digits is a `requestKey`, as files of one turn had it. */
const NAME_WITH_HINT = /(?:^|\/)([a-z][\w-]*)\.([^/]*)\.([0-9a-f]{8}|[0-9a-f]{16})(?:-\d+)?\.json$/;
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

/** What the name of a file that holds a request would say. */
export interface NameClues {
  readonly slug: string;
  /** Of what opens its conversation, and of nothing in the setup. Of the whole request, where it is no conversation. */
  readonly hash: string;
  readonly key: () => string;
  /** With the one that a file of one turn had. */
  readonly slugs: () => string[];
}

export function nameCluesOf(request: StoredRequest, operation: Operation): NameClues {
  const key = lazy(() => requestKey(request));
  const prompt = operation.codec?.readPrompt(operation.body);
  const messages = prompt?.messages.filter(({ role }) => role !== "system") ?? [];
  // A few-shot prompt or a greeting may put the model's words first.
  const asked = messages.findIndex(({ role }) => role !== "assistant");
  const answered = messages.findIndex(({ role }, index) => role === "assistant" && index > asked);
  const opening = answered === -1 ? messages : messages.slice(0, answered);
  const slug = slugOf((prompt && openingUserText(prompt)) ?? "") || slugOf(operation.format ?? request.path);
  const hash =
    opening.length > 0
      ? sha256(JSON.stringify([operation.format, ...opening.map(({ text }) => text)]))
      : key();
  const slugs = (): string[] => [
    slug,
    slugOf(`${operation.format ?? request.path} ${promptOf(operation) ?? ""}`),
  ];
  return { slug: slug || "request", hash: hash.slice(0, 8), key, slugs };
}

/** `avey.what-is-angina.<hash>.json`, from a redacted request. All the turns of a conversation give the same. */
export function cassetteName(request: StoredRequest, operation: Operation): string {
  const { slug, hash } = nameCluesOf(request, operation);
  const name = `${request.provider}.${slug}.${hash}.json`;
  return RESERVED_ON_WINDOWS.test(name) ? `_${name}` : name;
}

/** The file in which a long conversation goes on. */
export function partName(path: string, part: number): string {
  return path.replace(/\.json$/, `-${part}.json`);
}

/** What a file's name suggests about it. Only its content is the truth. */
export function hintOf(path: string): { provider: string; slug: string; hash: string } | undefined {
  const [, provider, slug = "", hash] = NAME_WITH_HINT.exec(path) ?? [];
  return provider && hash ? { provider, slug, hash } : undefined;
}

export function isNamedFor(path: string, clues: NameClues): boolean {
  const hash = hintOf(path)?.hash;
  return hash === clues.hash || (hash?.length === 16 && hash === clues.key());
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
