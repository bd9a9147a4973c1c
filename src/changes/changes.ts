import type { Tool } from "../core/prompt.js";
import { isSameJson } from "../matching/written-requests.js";
import { QUESTION_FIELDS } from "../protocols/field-names.js";
import { fingerprint } from "../support/fingerprint.js";
import { canonicalJson, formatPath, isObject } from "../support/json.js";
import { stringifyExact } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import { plural } from "../support/printable.js";
import { type FieldDifference, type FieldRole, roleOfField } from "./fields.js";
import type { Gist, GistMessage } from "./gist.js";
import { changedShare } from "./words.js";

/**
 * How far a change goes. The `setup` is the system prompt, tools, settings, model, format and provider.
 * `wording` is the user's words or a tool's result. Anything else makes it another `conversation`.
 */
export const CHANGE_KINDS = ["setup", "wording", "conversation"] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** One thing that differs between two requests. Its texts are not redacted. */
export interface Change {
  readonly kind: ChangeKind;
  /** Set for the parts of a request that an update treats apart. */
  readonly part?: "instructions" | "tools" | "provider" | "result" | undefined;
  /** As "the system prompt", or "the tool `refund`". */
  readonly subject: string;
  /** Unset if it was added. */
  readonly before: string | undefined;
  /** Unset if it was removed. */
  readonly after: string | undefined;
  /** The field that holds the value, by whose name a secret may be known. */
  readonly field?: string;
  /** What it adds to the distance between the two requests. */
  readonly size: number;
}

/** What a matcher knows about one recorded request and one that was sent. */
export interface Tolerance {
  /** Whether a text is the recorded one, but for its variables. */
  fits(recorded: string, sent: string): boolean;
  /** The fields that differ and count. */
  fields(): readonly FieldDifference[];
  /** Set if the user has named fields that do not count. */
  readonly ignoresFields: boolean;
}

/** Up to this distance, the caller probably meant the recording. */
export const NEAR = 0.75;
/** The least that a change of wording costs. Any usual change of setup costs less. */
export const WORDING_SIZE = 0.2;
const SMALL = 0.02;
const FAR = 5;
const AUTHORS = {
  user: "the user's words",
  assistant: "the model's earlier answer",
  system: "an instruction",
};

const asText = (value: unknown): string | undefined =>
  value === undefined || typeof value === "string" ? value : stringifyExact(value, 2);

function subjectOf({ role, tool }: GistMessage): string {
  if (role !== "tool") return AUTHORS[role];
  return tool ? `the result of the tool \`${tool}\`` : "a tool's result";
}

function* messageChanges(before: Gist, after: Gist, { fits }: Tolerance): Generator<Change> {
  const lengths = [before.messages.length, after.messages.length];
  if (lengths[0] !== lengths[1]) {
    const [old, now] = lengths.map((length) => plural(length, "message"));
    const size = Math.abs(before.messages.length - after.messages.length);
    yield { kind: "conversation", subject: "the conversation's length", before: old, after: now, size };
  }
  for (const [index, old] of before.messages.slice(0, after.messages.length).entries()) {
    const now = after.messages[index] as GistMessage;
    const isAlike = old.role === now.role && (old.tool === now.tool || !old.tool || !now.tool);
    if (isAlike && (old.text === now.text || fits(old.text, now.text))) continue;
    const texts = { subject: subjectOf(now), before: old.text, after: now.text };
    const share = changedShare(old.text, now.text);
    if (!isAlike) yield { ...texts, kind: "conversation", subject: `message ${index + 1}`, size: 1 + share };
    else if (now.role === "system")
      yield { ...texts, kind: "setup", part: "instructions", size: SMALL + share / 2 };
    else
      yield {
        ...texts,
        kind: now.role === "assistant" ? "conversation" : "wording",
        part: now.role === "tool" ? "result" : undefined,
        size: WORDING_SIZE + share,
      };
  }
  if (before.attached !== after.attached && !fits(before.attached, after.attached)) {
    const [old, now] = [before, after].map(({ attached }) => attached || undefined);
    yield { kind: "conversation", subject: "an attachment", before: old, after: now, size: 1 };
  }
}

function* systemChanges(
  { system: old }: Gist,
  { system: now }: Gist,
  { fits }: Tolerance,
): Generator<Change> {
  if (old === now || fits(old, now)) return;
  const size = SMALL + changedShare(old, now) / 2;
  yield {
    kind: "setup",
    part: "instructions",
    subject: "the system prompt",
    before: old || undefined,
    after: now || undefined,
    size,
  };
}

function toolText({ description, parameters }: Tool): string {
  const sorted = stringifyExact(JSON.parse(canonicalJson(parameters)), 2);
  return description ? `${description}\n${sorted}` : sorted;
}

function* toolChanges(before: Gist, after: Gist, { fits }: Tolerance): Generator<Change> {
  const byName = ({ prompt }: Gist): Map<string, Tool> =>
    new Map(
      prompt?.tools.map((tool) => [tool.namespace ? `${tool.namespace}.${tool.name}` : tool.name, tool]),
    );
  const [old, now] = [byName(before), byName(after)];
  const names = new Set([...old.keys(), ...now.keys()]);
  for (const name of names) {
    const tools = [old.get(name), now.get(name)];
    // Nearly all are as they were, and need not be written out.
    if (tools[0] && tools[1] && isSameJson(tools[0], tools[1], () => false)) continue;
    const [one, other] = tools.map((tool) => tool && toolText(tool));
    if (one && other && (one === other || fits(one, other))) continue;
    const size = (one && other ? 0.1 : 0.3) / Math.max(names.size, 3);
    yield { kind: "setup", part: "tools", subject: `the tool \`${name}\``, before: one, after: other, size };
  }
}

function* valueChange(
  subject: string,
  before: string | undefined,
  after: string | undefined,
  part?: Change["part"],
): Generator<Change> {
  if (before !== after) yield { kind: "setup", part, subject, before, after, size: 2 * SMALL };
}

function fieldChange(noun: string, { path, recorded, sent }: FieldDifference): Omit<Change, "kind" | "size"> {
  const name = formatPath(path[0] === "body" && path.length > 1 ? path.slice(1) : path);
  const field = String(path.findLast((step) => typeof step === "string"));
  // The bytes of a form's file would only garble a terminal.
  const isFile = field === "bytes" && path.length > 2;
  const [before, after] = [recorded, sent].map((value) =>
    isFile && typeof value === "string"
      ? `${plural(value.length, "byte")}, ${fingerprint(value).toString(16)}`
      : asText(value),
  );
  return { subject: `the ${noun} \`${name}\``, before, after, field };
}

/** A setting with several differences, such as a schema, is one change. */
function* settingChanges(fields: readonly FieldDifference[], before: Gist, after: Gist): Generator<Change> {
  const byName = new Map<string, FieldDifference>();
  for (const difference of fields) {
    const path = difference.path.slice(0, 2);
    const [recorded, sent] = [before, after].map(({ operation }) => operation.body[path[1] as string]);
    const isWhole = byName.has(path.join()) && isObject(recorded) && isObject(sent);
    if (isWhole || !byName.has(path.join()))
      byName.set(path.join(), isWhole ? { path, recorded, sent } : difference);
  }
  // In an API that we do not know, any field may be the question.
  const size = after.prompt ? SMALL : 0.25;
  for (const difference of byName.values())
    yield { ...fieldChange("setting", difference), kind: "setup", size };
}

function questionChange(difference: FieldDifference, { prompt }: Gist): Change {
  const { path, recorded, sent } = difference;
  const areTexts = typeof recorded === "string" && typeof sent === "string" && path[0] !== "bytes";
  // Beside a conversation, one word is the id of something that the provider keeps.
  return areTexts && (!prompt || /\s/.test(sent))
    ? {
        ...fieldChange("text in", difference),
        kind: "wording",
        size: WORDING_SIZE + changedShare(recorded, sent),
      }
    : { ...fieldChange("field", difference), kind: "conversation", size: 1 };
}

function* changesAcrossFormats(before: Gist, after: Gist, tolerance: Tolerance): Generator<Change> {
  yield* messageChanges(before, after, tolerance);
  for (const [gist, side] of [
    [before, "recorded"],
    [after, "sent"],
  ] as const) {
    const { body, codec } = gist.operation;
    for (const [name, value] of Object.entries(body)) {
      if (value === null || !QUESTION_FIELDS.has(name) || name === codec?.conversation.messages) continue;
      if (gist.hasHistory && typeof value === "string") continue;
      yield questionChange(
        { path: ["body", name], recorded: undefined, sent: undefined, [side]: value },
        gist,
      );
    }
  }
  yield* valueChange("the format", before.operation.format, after.operation.format);
  yield* valueChange("the provider", before.request.provider, after.request.provider, "provider");
  yield* valueChange("the model", before.operation.model, after.operation.model);
  yield* systemChanges(before, after, tolerance);
  yield* toolChanges(before, after, tolerance);
}

function* changesWithinFormat(before: Gist, after: Gist, tolerance: Tolerance): Generator<Change> {
  const roles = lazy(() => tolerance.fields().map((field) => roleOfField(field, before, after)));
  const fieldsOf = (role: FieldRole): FieldDifference[] =>
    tolerance.fields().filter((_field, index) => roles()[index] === role);
  /** A gist knows nothing of ignored fields, and leaves some others out. */
  function* part(role: FieldRole, changes: Iterable<Change>, kind: ChangeKind): Generator<Change> {
    if (tolerance.ignoresFields && fieldsOf(role).length === 0) return;
    const found: Change[] = [];
    for (const change of changes) {
      found.push(change);
      yield change;
    }
    if (found.some((change) => kind === "setup" || change.kind !== "setup")) return;
    // An instruction among the messages explains only its own text.
    const first = fieldsOf(role).find(
      ({ sent }) => typeof sent !== "string" || !found.some((change) => change.after?.includes(sent)),
    );
    if (first) yield { ...fieldChange("field", first), kind, size: kind === "setup" ? SMALL : WORDING_SIZE };
  }

  yield* part("messages", messageChanges(before, after, tolerance), "wording");
  for (const field of fieldsOf("question")) yield questionChange(field, after);
  yield* valueChange("the provider", before.request.provider, after.request.provider, "provider");
  const isModelInPath = fieldsOf("endpoint").length > 0 && before.operation.model !== after.operation.model;
  if (isModelInPath || fieldsOf("model").length > 0)
    yield* valueChange("the model", before.operation.model, after.operation.model);
  else if (before.request.provider === after.request.provider && fieldsOf("endpoint").length > 0)
    yield* valueChange("the path", before.request.path, after.request.path);
  yield* part("system", systemChanges(before, after, tolerance), "setup");
  yield* part("tools", toolChanges(before, after, tolerance), "setup");
  yield* settingChanges(fieldsOf("setting"), before, after);
}

const endpointOf = ({ request: { method, provider, path } }: Gist): string => `${method} /${provider}${path}`;

/** What changed, the gravest first. It is lazy, so that a search can stop once a recording is too far. */
export function* changesBetween(before: Gist, after: Gist, tolerance: Tolerance): Generator<Change> {
  const [old, now] = [before.operation, after.operation];
  if (old.codec && now.codec && !old.codec.isMedia && !now.codec.isMedia) {
    return yield* (old.format === now.format ? changesWithinFormat : changesAcrossFormats)(
      before,
      after,
      tolerance,
    );
  }
  // The model of an embedding may be in its path.
  const isSameAction = now.action !== undefined && old.action === now.action && old.model !== now.model;
  const [from, to] = [endpointOf(before), endpointOf(after)];
  if (!isSameAction && from !== to && !tolerance.fits(from, to))
    yield { kind: "conversation", subject: "the endpoint", before: from, after: to, size: FAR };
  else yield* changesWithinFormat(before, after, tolerance);
}

/** The one measure of how near two requests are. It stops counting at `limit`. */
export function distanceOf(changes: Iterable<Change>, limit = Infinity): number {
  let distance = 0;
  for (const { size } of changes) {
    distance += size;
    if (distance >= limit) break;
  }
  return distance;
}

/** The furthest that any of them goes. */
export function kindOf(changes: readonly Pick<Change, "kind">[]): ChangeKind {
  return CHANGE_KINDS.findLast((kind) => changes.some((change) => change.kind === kind)) ?? "setup";
}
