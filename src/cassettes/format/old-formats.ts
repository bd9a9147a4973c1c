import { crc32 } from "node:zlib";
import * as z from "zod";
import { canonicalJson, isObject, type JsonObject } from "../../support/json.js";
import { lazy } from "../../support/lazy.js";
import { validate } from "../../support/validate.js";
import { recordedInSchema, requestSchema, type Take, takeSchema } from "../schema.js";
import type { StoredTurn } from "../turn.js";
import type { ParsedCassette } from "./parsed.js";

/** Formats 1 and 2 hold one turn in a file. In format 2 it may leave part of its request to an earlier turn's file. */

const oldSchema = lazy(() => {
  const index = z.int().min(0);
  return z.strictObject({
    $schema: z.string().optional(),
    version: z.literal([1, 2], { error: "must be 1, 2 or 3" }),
    note: z.string().optional(),
    recordedIn: recordedInSchema.optional(),
    continues: z
      .strictObject({
        file: z.string().regex(/^[^/\\]+$/, "must name a file in the same folder"),
        hash: z.string().optional(),
        shares: z.record(z.string(), z.union([z.literal(true), z.array(z.tuple([index, index]))])),
      })
      .optional(),
    request: requestSchema,
    takes: z.array(takeSchema).min(1),
  });
});

type Continues = NonNullable<z.infer<ReturnType<typeof oldSchema>>["continues"]>;
type SharedRange = readonly [from: number, to: number];

/** The turns of a conversation hold the same objects, so each is hashed once. */
const checksums = new WeakMap<object, number>();

function checksumOf(value: unknown): number {
  if (typeof value !== "object" || value === null) return crc32(canonicalJson(value));
  if (!checksums.has(value)) checksums.set(value, crc32(canonicalJson(value)));
  return checksums.get(value) as number;
}

function hashOfShared(shares: Continues["shares"], earlier: JsonObject): string {
  const values = Object.keys(shares)
    .sort()
    .flatMap((field) => {
      const [share, value] = [shares[field], earlier[field]];
      return Array.isArray(share) && Array.isArray(value)
        ? share.flatMap((range) => value.slice(...range))
        : value;
    });
  return crc32(values.map(checksumOf).join()).toString(16).padStart(8, "0");
}

function joinLists(own: unknown, ranges: readonly SharedRange[], earlier: unknown): unknown[] | undefined {
  if (!Array.isArray(own) || !Array.isArray(earlier)) return undefined;
  const items: unknown[] = [];
  let used = 0;
  for (const [from, to] of ranges) {
    while (items.length < from && used < own.length) items.push(own[used++]);
    if (items.length !== from || to > earlier.length) return undefined;
    while (items.length < to) items.push(earlier[items.length]);
  }
  return items.concat(own.slice(used));
}

/** A turn's whole body, or `undefined` if the two do not fit together. */
function joinBodies(own: unknown, { shares, hash }: Continues, earlier: unknown): JsonObject | undefined {
  if (!isObject(own) || !isObject(earlier)) return undefined;
  const body = { ...own };
  for (const [field, share] of Object.entries(shares)) {
    if (!Object.hasOwn(earlier, field) || (share === true && Object.hasOwn(own, field))) return undefined;
    const value = share === true ? earlier[field] : joinLists(own[field], share, earlier[field]);
    if (value === undefined) return undefined;
    body[field] = value;
  }
  return hash && hash !== hashOfShared(shares, earlier) ? undefined : body;
}

/** How many messages a turn has. An earlier one has fewer. */
function lengthOf(body: unknown, { shares }: Continues): number {
  let length = 0;
  for (const [field, share] of Object.entries(shares)) {
    const own = isObject(body) && body[field];
    if (share !== true && Array.isArray(own))
      length += share.reduce((sum, [from, to]) => sum + to - from, own.length);
  }
  return length;
}

const isTextFrame = (frame: unknown): boolean =>
  Array.isArray(frame) &&
  frame.length === 2 &&
  typeof frame[0] === "number" &&
  frame[0] >= 0 &&
  typeof frame[1] === "string";

/** A schema's pass over each frame would cost more than parsing does. */
function withoutTextFrames(take: unknown): unknown {
  return isObject(take) && Array.isArray(take.frames) && take.frames.every(isTextFrame)
    ? { ...take, frames: [] }
    : take;
}

export function parseOldFormat(data: unknown): ParsedCassette {
  const given = isObject(data) && Array.isArray(data.takes) ? (data.takes as Take[]) : undefined;
  const checked = validate(
    oldSchema(),
    given ? { ...(data as object), takes: given.map(withoutTextFrames) } : data,
    "",
  );
  const { $schema, version, note, recordedIn, continues, request } = checked;
  const takes = checked.takes.map((take, index) => ({ ...take, frames: given?.[index]?.frames ?? [] }));
  // Format 1 had no folder for each test, and left keys in the query out of a match.
  const turn: StoredTurn = { request, recordedIn, note, takes, lenient: version === 1 || undefined };
  if (!continues) return { $schema, isOutdated: true, turns: [turn] };
  return {
    $schema,
    isOutdated: true,
    turns: [],
    needs: {
      file: continues.file,
      isRecognisable: continues.hash !== undefined,
      length: lengthOf(request.body, continues),
      completedBy(earlier) {
        const body = joinBodies(request.body, continues, earlier.body);
        return body && { ...turn, request: { ...request, body } };
      },
    },
  };
}
