import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import { LONGEST_WAIT_MS } from "../core/clock.js";
import type { Reply } from "../core/reply.js";
import type { Format } from "../protocols/index.js";
import type { Operation } from "../protocols/operation.js";
import type { Profile } from "../providers/profile.js";
import { lazy } from "../support/lazy.js";

/** What a fault is aimed at, as far as the request tells. */
export interface Target {
  readonly format: Format | undefined;
  readonly isStream: boolean;
  readonly isLive: boolean;
  /** Its events are a WebSocket's messages. */
  readonly isSocket?: boolean;
}

/** What a fault may know of the request that it answers. */
export interface CallFacts {
  readonly profile: Profile;
  readonly operation: Operation;
  readonly headers?: IncomingHttpHeaders | undefined;
}

export interface Injection extends CallFacts {
  /** Reports the fault as fired. It belongs in a marker, at the place where the fault takes effect. */
  readonly reached: () => void;
}

export interface PlacedInjection extends Injection {
  /** The fault's `after`, counted from the start: events of a stream, bytes of a plain body. */
  readonly position: number;
}

/** A fault that is applied later lands ahead of others at its position, so a pause comes before an ending. */
export const PLACED_STAGES = ["edit", "end", "insert", "pause"] as const;
/** The way from the provider to the client. A `placed` fault has a position. */
export const STAGES = ["replace", "content", "placed", "framing", "buffering", "packets", "head"] as const;

interface Traits<Schema extends z.ZodObject> {
  readonly schema: () => Schema;
  readonly isHarmless?: boolean;
  /** Whether the client is left without the whole answer. */
  withholds?(fault: z.output<Schema>): boolean;
  /** Why the fault has no meaning for this target, if it has none. */
  objection?(target: Target, fault: z.output<Schema>): string | undefined;
}

export interface WholeKind<Schema extends z.ZodObject = z.ZodObject> extends Traits<Schema> {
  readonly stage: Exclude<(typeof STAGES)[number], "placed">;
  apply(reply: Reply, injection: Injection, fault: z.output<Schema>): Reply;
}

export interface PlacedKind<Schema extends z.ZodObject = z.ZodObject> extends Traits<Schema> {
  readonly stage: "placed";
  readonly role: (typeof PLACED_STAGES)[number];
  apply(reply: Reply, injection: PlacedInjection, fault: z.output<Schema>): Reply;
}

export function wholeFault<Schema extends z.ZodObject>(kind: WholeKind<Schema>): WholeKind<Schema> {
  return kind;
}

export function placedFault<Schema extends z.ZodObject>(
  kind: Omit<PlacedKind<Schema>, "stage">,
): PlacedKind<Schema> {
  return { ...kind, stage: "placed" };
}

export const after = lazy(() =>
  z
    .int()
    .optional()
    .describe(
      "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output.",
    ),
);

type SchemaOf<Type extends string, Shape> = z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape, z.core.$strict>;

/** The schema of the fault called `type`, with its own `fields`, if it has any. */
export function wholeSchema<const Type extends string, Shape extends z.ZodRawShape = Record<never, never>>(
  type: Type,
  meaning: string,
  fields = {} as Shape,
): SchemaOf<Type, Shape> {
  return z.strictObject({ type: z.literal(type), ...fields }).describe(meaning);
}

/** The same for a placed fault, which also has `after`. */
export function placedSchema<const Type extends string, Shape extends z.ZodRawShape = Record<never, never>>(
  type: Type,
  meaning: string,
  fields = {} as Shape,
): SchemaOf<Type, { after: ReturnType<typeof after> } & Shape> {
  return wholeSchema(type, meaning, { after: after(), ...fields });
}

export const duration = lazy(() => z.number().min(0).max(LONGEST_WAIT_MS));

export function always(): boolean {
  return true;
}

export function needsStream({ isStream }: Target): string | undefined {
  return isStream ? undefined : "works on a stream's events, and this reply is not a stream";
}
