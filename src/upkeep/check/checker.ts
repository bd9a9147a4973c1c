import type { Take } from "../../cassettes/schema.js";
import { playedTakes, type Turn } from "../../cassettes/turn.js";
import { leaksIn } from "../../cassettes/without-secrets.js";
import type { Matcher } from "../../matching/matcher.js";
import type { Profile } from "../../providers/profile.js";
import type { Redactor } from "../../redaction/redactor.js";
import { summaryOf } from "../../redaction/secrets.js";
import { lazy } from "../../support/lazy.js";
import { plural } from "../../support/printable.js";
import { breachesOf } from "./contract.js";

export interface Finding {
  readonly file: string;
  readonly kind: "damaged" | "secret" | "duplicate" | "contract" | "stale" | "old";
  readonly message: string;
}

export interface CheckerOptions {
  readonly redactor: Redactor;
  readonly matcher: Matcher;
  readonly profiles: ReadonlyMap<string, Profile>;
  readonly label: (path: string) => string;
  /** Given if stale takes are findings. With `since`, in milliseconds since the epoch, so are earlier ones. */
  readonly fresh: { readonly since?: number } | undefined;
}

interface SeenTurn {
  readonly path: string;
  readonly identity: () => string;
}

const DAY_MS = 86_400_000;

/** Judges conversations one at a time. */
export class Checker {
  /** By their last messages, as comparing every turn's whole history would take quadratic time. */
  private readonly seen = new Map<string, SeenTurn>();
  /** By their whole requests, where several end alike. */
  private readonly firstPaths = new Map<string, string>();

  constructor(private readonly options: CheckerOptions) {}

  findings(turns: readonly Turn[]): Finding[] {
    const { redactor, profiles, label } = this.options;
    const leaks = new Map(leaksIn(turns, redactor).map((leak) => [leak.turn, leak]));
    return turns.flatMap((turn) => {
      const { places = [], secrets = [] } = leaks.get(turn) ?? {};
      const findings: Finding[] = [];
      const note = (kind: Finding["kind"], message: string): void =>
        void findings.push({ file: label(turn.path), kind, message });
      for (const place of places)
        note("secret", `text to redact is in ${place} (the turn holds ${summaryOf(secrets)})`);
      const twin = this.twinOf(turn);
      if (twin) note("duplicate", `the same request as ${label(twin)}`);
      const takes = turn.takes();
      const played = new Set(playedTakes(takes));
      for (const [index, take] of takes.entries()) {
        for (const breach of breachesOf(turn.operation, take, profiles.get(turn.request.provider)))
          note("contract", `takes[${index}]: ${breach}`);
        const [kind, reason] = (played.has(take) && this.unfreshness(turn, take)) || [];
        if (kind) note(kind, `takes[${index}]: ${reason}`);
      }
      return findings;
    });
  }

  private unfreshness(turn: Turn, take: Take): ["stale" | "old", string] | undefined {
    const { fresh } = this.options;
    if (fresh && turn.isStale(take)) return ["stale", "it answered an earlier form of this request"];
    const time = Date.parse(take.recordedAt ?? "");
    if (fresh?.since === undefined || time >= fresh.since) return undefined;
    return [
      "old",
      Number.isNaN(time)
        ? "it does not say when it was recorded"
        : `it was recorded ${plural(Math.floor((Date.now() - time) / DAY_MS), "day")} ago`,
    ];
  }

  /** An earlier turn in the same folder that has the same request. */
  private twinOf(turn: Turn): string | undefined {
    const { path, folder, request, operation } = turn;
    const { matcher } = this.options;
    const identity = lazy(() => matcher.shapeOf(request, operation).identity);
    const messages = turn.conversation()?.messages ?? [];
    const body = { [operation.codec?.conversation.messages ?? ""]: messages.slice(-1) };
    const ending =
      messages.length > 1
        ? matcher.shapeOf({ ...request, body }, { ...operation, body }).identity
        : identity();
    const key = `${ending} ${Math.max(messages.length, 1)} ${folder}`;
    const alike = this.seen.get(key);
    if (!alike) return void this.seen.set(key, { path, identity });
    this.firstPaths.set(`${alike.identity()} ${folder}`, alike.path);
    const twin = this.firstPaths.get(`${identity()} ${folder}`);
    if (!twin) this.firstPaths.set(`${identity()} ${folder}`, path);
    return twin;
  }
}
