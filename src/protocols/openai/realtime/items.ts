import * as z from "zod";
import { isObject, type JsonObject } from "../../../support/json.js";
import { LIMITS } from "../../../support/limits.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { reject, shapeCheck } from "../../common/validation.js";

/** An item, and what the server knows of it besides. */
export interface Entry {
  /** As events show it: with no audio. */
  item: JsonObject;
  /** The newest items keep theirs, for the client to retrieve. */
  audio: Buffer[];
  audioMs: number;
  /** What the user said, which the model knows even where the client has asked for no transcript. */
  heard?: string | undefined;
  /** Whatever of it is still on its way then counts for nothing. */
  isTruncated?: boolean;
}

export const checkItem = shapeCheck(() => {
  const id = z.string().max(32).nullish();
  const message = (role: string, ...types: string[]): z.ZodObject =>
    z.object({
      type: z.literal("message"),
      id,
      role: z.literal(role),
      content: z.array(z.object({ type: z.enum(types) })),
    });
  const item = z.discriminatedUnion("type", [
    z.discriminatedUnion("role", [
      message("user", "input_text", "input_audio", "input_image"),
      message("system", "input_text"),
      message("assistant", "output_text", "output_audio"),
    ]),
    z.object({ type: z.literal("function_call"), id, name: z.string(), arguments: z.string() }),
    z.object({ type: z.literal("function_call_output"), id, call_id: z.string(), output: z.string() }),
    z.object({ type: z.literal("mcp_approval_response"), id }),
  ]);
  return z.object({ item });
});

export function withContent(item: JsonObject, edit: (part: JsonObject) => JsonObject): JsonObject {
  return item.content ? { ...item, content: objectsIn(item.content).map(edit) } : item;
}

/** A session's conversation. */
export class Items {
  private readonly entries: Entry[] = [];
  private readonly withAudio = new Set<Entry>();
  private audioBytes = 0;

  get lastId(): unknown {
    return this.entries.at(-1)?.item.id ?? null;
  }

  find(id: unknown): Entry | undefined {
    return this.entries.findLast(({ item }) => item.id === id);
  }

  /** `action` is the word by which OpenAI's error names what was tried. */
  require(id: unknown, action: "retrieve" | "truncate" | "delete"): Entry {
    const message = `Error ${action.slice(0, -1)}ing item: the item with id '${id}' does not exist.`;
    return this.find(id) ?? reject(message, undefined, `item_${action}_invalid_item_id`);
  }

  /** Puts an item after another, first for `root`, and otherwise last. */
  insert(item: JsonObject, after?: unknown): Entry {
    const place = after
      ? this.entries.findIndex((entry) => entry.item.id === after) + 1
      : this.entries.length;
    if (after && after !== "root" && place === 0)
      reject(
        `Error adding item: the previous item with id '${after}' does not exist.`,
        "previous_item_id",
        "item_create_invalid_previous_item_id",
      );
    if (this.find(item.id))
      reject(
        `Error adding item: an item with id '${item.id}' already exists.`,
        "item.id",
        "item_create_duplicate_item_id",
      );
    const isCall = ({ item: other }: Entry): boolean =>
      other.type === "function_call" && other.call_id === item.call_id;
    if (item.type === "function_call_output" && !this.entries.some(isCall))
      reject(`Tool call ID '${item.call_id}' not found in conversation.`, undefined, "invalid_tool_call_id");
    const entry = { item, audio: [], audioMs: 0 };
    this.entries.splice(place, 0, entry);
    return entry;
  }

  idBefore(entry: Entry): unknown {
    return this.entries[this.entries.lastIndexOf(entry) - 1]?.item.id ?? null;
  }

  remove(entry: Entry): void {
    this.dropAudio(entry);
    this.entries.splice(this.entries.indexOf(entry), 1);
  }

  addAudio(entry: Entry, audio: Buffer, ms: number): void {
    entry.audio.push(audio);
    entry.audioMs += ms;
    this.audioBytes += audio.length;
    this.withAudio.add(entry);
    for (const oldest of this.withAudio) {
      if (this.audioBytes <= LIMITS.eventBytes || oldest === entry) break;
      this.dropAudio(oldest);
    }
  }

  /** Cuts what the user did not hear. The transcript goes whole, as it cannot be lined up with the audio. */
  truncate(entry: Entry, ms: number): void {
    if (entry.item.role !== "assistant" || entry.audioMs === 0)
      reject("Only model output audio messages can be truncated", undefined, "unsupported_content_type");
    if (ms > Math.round(entry.audioMs))
      reject(
        `Audio content of ${Math.round(entry.audioMs)}ms is already shorter than ${ms}ms`,
        undefined,
        "invalid_value",
      );
    const whole = Buffer.concat(entry.audio);
    const kept = whole.subarray(0, 2 * Math.round((whole.length * ms) / entry.audioMs / 2));
    this.dropAudio(entry);
    entry.audioMs = 0;
    entry.isTruncated = true;
    this.addAudio(entry, kept, ms);
    entry.item = withContent(entry.item, (part) => ({ ...part, transcript: "" }));
  }

  /** The items that a response is to read: these, or else all. Audio counts only by its length. */
  input(given?: unknown): JsonObject[] {
    const asInput = ({ item, heard, audioMs }: Entry): JsonObject =>
      heard === undefined
        ? item
        : withContent(item, (part) =>
            part.type === "input_audio"
              ? { ...part, transcript: heard, duration_ms: Math.round(audioMs) }
              : part,
          );
    if (!Array.isArray(given)) return this.entries.map(asInput);
    return given.filter(isObject).map((item) => {
      if (item.type !== "item_reference") return withContent(item, ({ audio, ...part }) => part);
      return asInput(this.require(asObject(item).id, "retrieve"));
    });
  }

  private dropAudio(entry: Entry): void {
    for (const { length } of entry.audio.splice(0)) this.audioBytes -= length;
    this.withAudio.delete(entry);
  }
}
