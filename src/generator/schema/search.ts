import { canonicalJson, type JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";
import { asWords } from "../harm.js";
import type { Topic } from "../topic.js";
import { branchesOf, shuffled, type TypeName, typesOf } from "./branches.js";
import { conforms } from "./conforms.js";
import { buildArray, buildObject, type ContainerContext } from "./containers.js";
import type { SchemaDocument } from "./document.js";
import { inertNumber, type Purpose, riskOf } from "./inert.js";
import { numberCandidates } from "./numbers.js";
import { stringCandidates } from "./strings.js";

const TRIES = { string: 400, integer: 200, number: 200, boolean: 2, null: 1, array: 24, object: 24 } as const;
const TRIES_PER_TAKEN = 8;
/** Past these, or where a schema recurs, a value holds only what it must. */
const GENEROUS_DEPTH = 8;
const GENEROUS_VALUES = 300;
/** The depths within which to look, in turn, for the smallest value. */
const ROOMS = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128];
const GENEROUS = Number.POSITIVE_INFINITY;

interface SchemaPosition {
  readonly path: readonly (string | number)[];
  /** What names the schemas of the enclosing values. */
  readonly within: readonly string[];
  /** How many more levels may open below it. */
  readonly room: number;
  /** The canonical JSON of the values that it may not be. */
  readonly taken?: ReadonlySet<string> | undefined;
}

/** Looks for a valid value by making likely ones and checking each, so that none is ever invalid. */
export class ValueSearch {
  /** The deepest place that was given up on, for the error. */
  deadEnd: SchemaPosition["path"] = [];
  isEndless = false;
  private made = 0;
  private readonly ids = new Map<unknown, number>();
  /** The most room in which each set of schemas has failed. Without it, recursion costs exponential time. */
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly document: SchemaDocument,
    private readonly topic: Topic,
    private readonly random: Random,
    private readonly purpose: Purpose,
  ) {}

  /** A value that satisfies all of `schemas`, or `undefined`. */
  find(
    schemas: readonly unknown[],
    place: SchemaPosition = { path: [], within: [], room: GENEROUS },
  ): unknown {
    const key = schemas.map((schema) => this.idOf(schema)).join();
    const hasGrown =
      place.path.length > GENEROUS_DEPTH || this.made > GENEROUS_VALUES || place.within.includes(key);
    const rooms = place.room === GENEROUS && hasGrown ? ROOMS : [place.room];
    for (const room of rooms) {
      if (room <= (this.failures.get(key) ?? -1)) continue;
      const value = this.attempt(schemas, { ...place, within: [...place.within, key], room });
      if (value !== undefined) return value;
      if (!place.taken?.size) this.failures.set(key, room);
    }
    if (place.path.length > this.deadEnd.length) {
      this.deadEnd = place.path;
      this.isEndless = place.within.includes(key);
    }
    return undefined;
  }

  private idOf(schema: unknown): number {
    if (!this.ids.has(schema)) this.ids.set(schema, this.ids.size);
    return this.ids.get(schema) as number;
  }

  private attempt(schemas: readonly unknown[], place: SchemaPosition): unknown {
    const { document, random } = this;
    // A strict schema lists every argument as required, and lets the optional ones be null.
    const isLeftOut = this.purpose === "effect" && typeof place.path.at(-1) === "string" && !place.taken;
    if (isLeftOut && schemas.length > 0 && schemas.every((schema) => isNullable(schema, document)))
      return null;
    for (const nodes of branchesOf(schemas, document, random)) {
      for (const value of this.candidates(nodes, place)) {
        document.budget.spend();
        if (place.taken?.has(canonicalJson(value))) continue;
        if (!schemas.every((schema) => conforms(schema, value, document))) continue;
        this.made++;
        return value;
      }
    }
    return undefined;
  }

  private *candidates(nodes: readonly JsonObject[], place: SchemaPosition): Generator<unknown> {
    const listing = nodes.find((node) => node.const !== undefined || Array.isArray(node.enum));
    if (listing) {
      return yield* this.listed(
        listing.const === undefined ? (listing.enum as unknown[]) : [listing.const],
        place,
      );
    }
    for (const type of typesOf(nodes, this.random)) {
      let tries = TRIES[type] + TRIES_PER_TAKEN * (place.taken?.size ?? 0);
      for (const value of this.ofType(type, nodes, place)) {
        yield value;
        if (--tries === 0) break;
      }
    }
  }

  /** Those that the prompt mentions come first, or for a tool with an effect, those that do the least. */
  private listed(values: readonly unknown[], { path }: SchemaPosition): unknown[] {
    this.document.budget.spend(values.length >> 3);
    if (this.purpose === "effect") {
      const label = labelOf(path);
      return values
        .map((value) => ({ value, risk: riskOf(value, label) }))
        .sort((a, b) => a.risk - b.risk)
        .map(({ value }) => value);
    }
    const mentioned = new Set<unknown>(this.topic.keywords.map((word) => word.toLowerCase()));
    const rank = (value: unknown): number =>
      Number(typeof value === "string" && mentioned.has(value.toLowerCase()));
    return shuffled(values, this.random).sort((a, b) => rank(b) - rank(a));
  }

  private ofType(type: TypeName, nodes: readonly JsonObject[], place: SchemaPosition): Iterable<unknown> {
    const { document, topic, random, purpose } = this;
    if (type === "null") return [null];
    if (type === "boolean") return this.listed([true, false], place);
    if (type === "array" || type === "object") return this.containers(type, nodes, place);
    const label = labelOf(place.path);
    if (type === "string") return stringCandidates(nodes, { label, purpose, topic, random, document });
    const wanted = purpose === "effect" ? inertNumber(label) : undefined;
    return numberCandidates(nodes, type === "integer", {
      label,
      random,
      wanted,
      spread: place.taken?.size ?? 0,
    });
  }

  private *containers(
    type: "array" | "object",
    nodes: readonly JsonObject[],
    place: SchemaPosition,
  ): Generator<unknown> {
    const { document, random } = this;
    const { path, within, room } = place;
    const part: ContainerContext["part"] = (schemas, step, taken) =>
      room === 0 ? undefined : this.find(schemas, { path: [...path, step], within, room: room - 1, taken });
    // The first is as full as is fitting. If it is turned down, the next is bare, and then they vary.
    for (let tries = 0; ; tries++) {
      const generosity = tries > 1 ? 0.5 : Number(tries === 0 && room === GENEROUS);
      const value = (type === "array" ? buildArray : buildObject)(nodes, {
        document,
        random,
        generosity,
        isSparing: this.purpose !== "data",
        part,
      });
      if (value === undefined) return;
      yield value;
    }
  }
}

/** A schema that allows anything at all does not make its property optional. */
function isNullable(schema: unknown, document: SchemaDocument): boolean {
  return conforms(schema, null, document) && !conforms(schema, [[]], document);
}

/** The nearest property's name, as lower-case words. */
function labelOf(path: SchemaPosition["path"]): string {
  return asWords((path.findLast((step) => typeof step === "string") ?? "").slice(0, 64));
}
