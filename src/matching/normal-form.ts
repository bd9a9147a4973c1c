import { authorOf } from "../conversation/conversation.js";
import type { StoredRequest } from "../core/request.js";
import type { ConversationLayout } from "../protocols/conversation-layout.js";
import { STREAM_FIELD } from "../protocols/field-names.js";
import type { Operation } from "../protocols/operation.js";
import { isObject, type JsonObject } from "../support/json.js";
import { type Comparable, comparableOf } from "./comparable.js";
import { IgnoredPaths, type Path } from "./ignore.js";

/** A value that was taken out of a request, since it does not count. */
export interface SetAside {
  /** The `ignore` entry, or the incidental field, that names it. */
  readonly entry: string;
  readonly isDefault: boolean;
  readonly path: Path;
  readonly value: unknown;
}

/** A request without what does not count, and with one spelling for the rest. */
export interface NormalForm {
  readonly value: Comparable;
  readonly setAside: readonly SetAside[];
  /** How many messages it has in a list. */
  readonly length: number;
}

/** The `ignore` entries that mean a part of the setup, wherever a format keeps it. */
export const SETUP_PARTS = ["system", "tools"] as const;

const pathsByList = new WeakMap<readonly string[], IgnoredPaths>();
const NONE: readonly string[] = [];

/** A layout's list of paths, ready to be asked. */
export function pathsOf(entries: readonly string[] = NONE): IgnoredPaths {
  if (!pathsByList.has(entries)) pathsByList.set(entries, new IgnoredPaths(entries));
  return pathsByList.get(entries) as IgnoredPaths;
}

/** Takes a part of the setup out of a body, which is changed. */
function takePart(part: "system" | "tools", body: JsonObject, layout: ConversationLayout): unknown[] {
  const taken = layout[part].map((field) => body[field]);
  for (const field of layout[part]) delete body[field];
  const messages = body[layout.messages];
  if (part === "tools" || !Array.isArray(messages)) return taken;
  const isInstruction = (message: unknown): boolean => authorOf(message, layout) === "system";
  body[layout.messages] = messages.filter((message) => !isInstruction(message));
  return [...taken, ...messages.filter(isInstruction)];
}

/** Makes normal forms under one `match` setting. A form shares all that is unchanged with its request. */
export class NormalForms {
  private readonly known = new WeakMap<StoredRequest, NormalForm>();
  private readonly parts: readonly (typeof SETUP_PARTS)[number][];
  /** The other entries. */
  private readonly fields: IgnoredPaths;

  constructor(
    private readonly ignored: IgnoredPaths,
    private readonly headers: readonly string[],
  ) {
    this.parts = SETUP_PARTS.filter((part) => ignored.entries.includes(part));
    this.fields = new IgnoredPaths(
      ignored.entries.filter((entry) => !this.parts.some((part) => part === entry)),
    );
  }

  of({ request, operation }: { readonly request: StoredRequest; readonly operation: Operation }): NormalForm {
    let form = this.known.get(request);
    if (!form) {
      form = this.make(request, operation);
      this.known.set(request, form);
    }
    return form;
  }

  private make(request: StoredRequest, operation: Operation): NormalForm {
    const layout = operation.codec?.conversation;
    const setAside: SetAside[] = [];
    const without = (paths: IgnoredPaths, isDefault: boolean, from: Comparable): Comparable =>
      paths.strip(from, (entry, path, value) => setAside.push({ entry, isDefault, path, value }));
    // The user's paths are written for the request as it is sent, so they are followed before it is respelled.
    const named = without(layout ? this.fields : this.ignored, false, comparableOf(request, operation));
    const kept = without(
      pathsOf(
        layout?.incidental ?? (operation.action && operation.model ? operation.style.incidental : undefined),
      ),
      true,
      named,
    );
    const headers = Object.fromEntries(
      Object.entries(kept.headers).filter(([name]) => this.headers.includes(name)),
    );
    if (!layout || !isObject(kept.body)) return { value: { ...kept, headers }, setAside, length: 0 };
    const rest = this.parts.length > 0 ? { ...kept.body } : kept.body;
    for (const part of this.parts)
      setAside.push({ entry: part, isDefault: false, path: [part], value: takePart(part, rest, layout) });
    const maker = layout.makersDefaults;
    const isMakers = maker?.providers.includes(request.provider) && maker.models.test(operation.model ?? "");
    const own = maker && isMakers ? maker.without(rest) : rest;
    const body = layout.normalForm?.(own) ?? own;
    const messages = body[layout.messages];
    return {
      value: { ...kept, headers, body },
      setAside,
      length: Array.isArray(messages) ? messages.length : 0,
    };
  }
}

/** Whether a field says only whether the answer is streamed, or how. */
export function isStreamSetting(path: Path, layout: ConversationLayout | undefined): boolean {
  if (path[0] === "action" || (path[0] === "body" && path[1] === STREAM_FIELD)) return true;
  return pathsOf(layout?.streamOptions).covering(path) !== undefined;
}
