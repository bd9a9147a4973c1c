import type { Take } from "../../cassettes/schema.js";
import { streamOf } from "../../cassettes/stream.js";
import { takeBody } from "../../cassettes/take.js";
import { asString, parseObject } from "../../protocols/common/lenient.js";
import {
  FINISH_FIELD,
  FREE_FORM_FIELD,
  HEARTBEAT_EVENT,
  PADDING_FIELD,
} from "../../protocols/field-names.js";
import type { Operation } from "../../protocols/operation.js";
import { isObject, type JsonObject } from "../../support/json.js";

export interface Field {
  readonly parent: string | undefined;
  /** JSON types. Null is not one: any field may be null in one answer and set in the next. */
  readonly types: Set<string>;
  /** Whether it was ever an object, or a list with items, so that what it lacks is known. */
  isOpened: boolean;
}

/** An event that is only a word in brackets. */
const SENTINEL = /^\[[A-Z]+\]/;
const PLAIN_BODY = "the body";

/** What is left of a response without its wording, ids, times, counts and chunking. */
export class Structure {
  readonly mediaType: string;
  /** By path, for each type of event in the order of its first coming, or for the one plain body. */
  readonly events = new Map<string, Map<string, Field>>();
  readonly finishes = new Set<string>();

  constructor(operation: Operation, take: Take) {
    const contentType = String(take.headers["content-type"] ?? "none");
    this.mediaType = contentType.replace(/\s*;.*/, "").toLowerCase();
    const stream = streamOf(operation, take);
    if (!stream) {
      const body = parseObject(takeBody(take).toString());
      this.add(PLAIN_BODY, body);
      if (typeof body?.status === "string") this.finishes.add(body.status);
      return;
    }
    for (const event of stream.frames.flatMap(({ bytes }) => stream.framing.decode(bytes))) {
      const data = parseObject(event.data);
      const own = SENTINEL.exec(event.data)?.[0] ?? asString(data?.type ?? data?.object);
      const type = [...new Set([event.event, own])].filter(Boolean).join("/") || "data";
      if (!HEARTBEAT_EVENT.test(event.event ?? own ?? "")) this.add(type, data);
    }
  }

  private add(type: string, data: JsonObject | undefined): void {
    const fields = this.events.get(type) ?? new Map<string, Field>();
    this.events.set(type, fields);
    const note = (path: string, parent: string | undefined, value: unknown): Field => {
      const field = fields.get(path) ?? { parent, types: new Set(), isOpened: false };
      fields.set(path, field);
      if (value !== null) field.types.add(Array.isArray(value) ? "list" : typeof value);
      return field;
    };
    const visitMembers = (path: string, object: JsonObject): void => {
      for (const [name, item] of Object.entries(object)) {
        const place = path ? `${path}.${name}` : name;
        if (FINISH_FIELD.test(name) && typeof item === "string" && item) this.finishes.add(item);
        if (FREE_FORM_FIELD.test(name)) note(place, path, item);
        else if (!PADDING_FIELD.test(name)) visit(place, path, item);
      }
    };
    const visit = (path: string, parent: string | undefined, value: unknown): void => {
      const field = note(path, parent, value);
      field.isOpened ||= isObject(value) || (Array.isArray(value) && value.length > 0);
      if (Array.isArray(value)) for (const item of value) visit(`${path}[]`, path, item);
      if (!isObject(value)) return;
      // Each type of block has fields of its own.
      const variant = path && typeof value.type === "string" ? `${path}<${value.type}>` : path;
      note(variant, path, value).isOpened = true;
      visitMembers(variant, value);
    };
    visit("", undefined, data ?? "");
  }
}
