import { lazy } from "../core/lazy.js";
import type { Matcher, Recorded } from "../matching/matcher.js";
import type { SentRequest } from "../matching/sent-request.js";
import { type Change, changesBetween, distanceOf, type Tolerance } from "./changes.js";
import type { FieldDifference } from "./fields.js";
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

  readonly fields = lazy(() => {
    const found: FieldDifference[] = [];
    const { matcher, sent } = this.unmatched;
    matcher.compare(this.turn, sent, (path, ...[recorded, sent]) => {
      return found.push({ path: [...path], recorded, sent }) < MOST_FIELDS;
    });
    return found;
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
}
