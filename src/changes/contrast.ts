import type { Matcher, Recorded } from "../matching/matcher.js";
import type { SentRequest } from "../matching/sent-request.js";
import { asArray } from "../protocols/common/lenient.js";
import { lazy } from "../support/lazy.js";
import { type Change, changesBetween, distanceOf, type Tolerance } from "./changes.js";
import { type FieldDifference, openingLength } from "./fields.js";
import { type Gist, gistOf } from "./gist.js";
import { Variables } from "./variables.js";

/** A request that matched no recording. */
export interface Unmatched {
  readonly sent: SentRequest;
  readonly gist: Gist;
  readonly matcher: Matcher;
}

const MOST_FIELDS = 1000;
const gists = new WeakMap<Recorded, Gist>();

export function recordedGist(recorded: Recorded): Gist {
  if (!gists.has(recorded)) gists.set(recorded, gistOf(recorded.request, recorded.operation));
  return gists.get(recorded) as Gist;
}

/** A recording, held against a request that it does not match. */
export class Contrast<Turn extends Recorded = Recorded> implements Tolerance {
  readonly ignoresFields: boolean;
  readonly variables: Variables;

  constructor(
    readonly turn: Turn,
    readonly unmatched: Unmatched,
    readonly before = recordedGist(turn),
  ) {
    this.ignoresFields = Boolean(unmatched.matcher.settings.ignore?.length);
    this.variables = new Variables(turn, unmatched.sent, unmatched.matcher);
  }

  readonly fits = (recorded: string, sent: string): boolean => this.variables.fits(recorded, sent);

  readonly fields = lazy((): FieldDifference[] => {
    const { turn, before, unmatched } = this;
    const { gist } = unmatched;
    const list = gist.operation.codec?.conversation.messages;
    const shifted = (fields: FieldDifference[], by: number): FieldDifference[] =>
      fields.map(({ path, ...values }) => {
        const isMessage = path[0] === "body" && path[1] === list && typeof path[2] === "number";
        return { ...values, path: isMessage ? path.with(2, (path[2] as number) + by) : path };
      });
    const all = this.differencesFrom(turn);
    const [old, now] = [openingLength(before), openingLength(gist)];
    if (!list || before.operation.format !== gist.operation.format) return all;
    // Ignored instructions are not compared, and then a path counts only the other messages.
    if (unmatched.matcher.settings.ignore?.includes("system")) return shifted(all, Math.max(old, now));
    if (old === now) return all;
    // Where instructions were added or removed, every later message has another index.
    const [recorded, sent] = [turn.operation.body[list], gist.operation.body[list]];
    const instructions = {
      path: ["body", list, 0],
      recorded: asArray(recorded).slice(0, old),
      sent: asArray(sent).slice(0, now),
    };
    const body = { ...turn.operation.body, [list]: [...instructions.sent, ...asArray(recorded).slice(old)] };
    const aligned = this.differencesFrom({
      isLenient: turn.isLenient,
      recordedIn: turn.recordedIn,
      daysOfRecording: () => turn.daysOfRecording(),
      request: { ...turn.request, body },
      operation: { ...turn.operation, body },
    });
    return [instructions, ...shifted(aligned, Math.max(0, old - now))];
  });

  /** Another folder, day or secret is no change, and does not show in one. */
  readonly changes = lazy((): Change[] => {
    const changes = [...changesBetween(this.before, this.unmatched.gist, this)];
    for (const { before, after } of changes) if (before && after) this.variables.bindWithin(before, after);
    return changes.map((change) => ({
      ...change,
      ...this.variables.asRecorded({ before: change.before, after: change.after }),
    }));
  });

  /** Whether every change is allowed. It stops at the first that is not. */
  isWithin(allows: (change: Change) => boolean): boolean {
    for (const change of changesBetween(this.before, this.unmatched.gist, this))
      if (!allows(change)) return false;
    return true;
  }

  distance(limit?: number): number {
    return distanceOf(changesBetween(this.before, this.unmatched.gist, this), limit);
  }

  private differencesFrom(recorded: Recorded): FieldDifference[] {
    const found: FieldDifference[] = [];
    const { matcher, sent } = this.unmatched;
    matcher.compare(
      recorded,
      sent,
      (path, ...[recorded, sent]) => found.push({ path: [...path], recorded, sent }) < MOST_FIELDS,
    );
    return found;
  }
}
