import { formatPath } from "../core/json.js";
import type { StoredRequest } from "../core/request.js";
import { inSlices } from "../core/slices.js";
import type { Redactor } from "../redaction/redactor.js";
import { type Ends, type Path, sharedEnds, walkDifferences } from "./differences.js";
import type { CassetteStore } from "./store.js";

export interface Difference {
  readonly field: string;
  /** Excerpts, around the first place where they differ. */
  readonly recorded: string;
  readonly sent: string;
}

export interface Nearest {
  /** The cassette's path, inside the cassette folder. */
  readonly file: string;
  /** Its request, not redacted. */
  readonly request: StoredRequest;
  readonly differences: readonly Difference[];
  readonly hasMoreDifferences: boolean;
  /** Close enough that the caller probably meant this cassette. */
  readonly isNear: boolean;
}

const DIFFERENCES_SHOWN = 6;
const CONTEXT = 30;
const EXCERPT = 140;
const SECRET_MARGIN = 8192;
const NEAR = 0.75;
const PROSE_FIELDS = new Set<unknown>(["content", "text", "input", "prompt", "system", "instructions"]);

/** Another endpoint is far; another setting is near; a text is as far as the share of it that changed. */
function distanceAt(path: Path, recorded: unknown, sent: unknown): number {
  if (path.length === 1 && path[0] !== "query") return 2;
  if (typeof recorded === "string" && typeof sent === "string") {
    const { prefix, suffix } = sharedEnds(recorded, sent);
    const changed = 1 - (prefix + suffix) / Math.max(recorded.length, sent.length);
    return PROSE_FIELDS.has(path.at(-1)) ? 0.05 + changed : 0.2 + changed / 10;
  }
  return typeof path.at(-1) === "number" || PROSE_FIELDS.has(path.at(-1)) ? 1 : 0.25;
}

function distanceBelow(limit: number, recorded: StoredRequest, sent: StoredRequest): number {
  let distance = 0;
  walkDifferences(recorded, sent, (path, one, other) => {
    distance += distanceAt(path, one, other);
    return distance < limit;
  });
  return distance;
}

/** The stretch of a text around where it differs, with enough on each side for any secret there to be whole. */
function surroundings(value: unknown, { prefix, suffix }: Ends): unknown {
  if (typeof value !== "string") return value;
  const end = Math.min(value.length - suffix, prefix + SECRET_MARGIN) + SECRET_MARGIN;
  return value.slice(Math.max(0, prefix - SECRET_MARGIN), end);
}

function excerpt(value: unknown, from: number, fromEnd: number): string {
  if (value === undefined) return "nothing";
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const start = Math.max(0, from - CONTEXT);
  const end = Math.min(text.length - fromEnd + CONTEXT, start + EXCERPT);
  const shown = `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
  return typeof value === "string" ? JSON.stringify(shown) : shown;
}

function describe(path: Path, values: readonly unknown[], redactor: Redactor): Difference {
  const endsOf = ([one, other]: readonly unknown[]): Ends =>
    typeof one === "string" && typeof other === "string" ? sharedEnds(one, other) : { prefix: 0, suffix: 0 };
  const field = path.findLast((step) => typeof step === "string") ?? "";
  const around = endsOf(values);
  // Redacted first, since an excerpt could cut a secret out of recognition.
  const redacted = values.map((value) => redactor.value(surroundings(value, around), field));
  const { prefix, suffix } = endsOf(redacted);
  const [recorded = "", sent = ""] = redacted.map((value) => excerpt(value, prefix, suffix));
  return {
    field: redactor.text(formatPath(path[0] === "body" && path.length > 1 ? path.slice(1) : path)),
    recorded,
    sent,
  };
}

/** The cassette most like a request that matched none, and how they differ. */
export async function findNearest(
  store: CassetteStore,
  request: StoredRequest,
  redactor: Redactor,
): Promise<Nearest | undefined> {
  const sent = store.matcher.shapeOf(request).request;
  let best: { file: string; request: StoredRequest; distance: number } | undefined;
  await inSlices(await store.summaries(), ({ path, shape }) => {
    const limit = best?.distance ?? Infinity;
    const distance = distanceBelow(limit, shape.request, sent);
    if (distance < limit) best = { file: path, request: shape.request, distance };
  });
  if (!best) return undefined;
  const differences: Difference[] = [];
  walkDifferences(best.request, sent, (path, ...values) => {
    return differences.push(describe(path, values, redactor)) <= DIFFERENCES_SHOWN;
  });
  return {
    file: best.file,
    request: best.request,
    differences: differences.slice(0, DIFFERENCES_SHOWN),
    hasMoreDifferences: differences.length > DIFFERENCES_SHOWN,
    isNear: best.distance <= NEAR,
  };
}

export function describeDifferences({ differences, hasMoreDifferences }: Nearest): string {
  const listed = differences.map(
    ({ field, recorded, sent }) => `${field}: recorded ${recorded}, sent ${sent}`,
  );
  return [...listed, ...(hasMoreDifferences ? ["and more"] : [])].join("; ");
}
