import { join } from "node:path";
import type { Turn } from "../cassettes/turn.js";
import type { Change } from "../changes/changes.js";
import { Describer } from "../changes/description.js";
import type { Lookup } from "../matching/finder.js";
import { type Fit, fitOf } from "../matching/ranking.js";
import type { Registry } from "../providers/registry.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import { type Cassettes, lookUp, type Taping } from "../sources/look-up.js";
import type { RunNotes } from "../summary/run-notes.js";
import { messageOf } from "../support/errors.js";
import { askedBy, carry, type Judgement, judge, proven } from "./carry.js";
import {
  type Asked,
  type Asker,
  isImported,
  type Pairing,
  pairElsewhere,
  pairInOwnFolder,
} from "./pairing.js";
import type { Plan, TurnUpdate } from "./plan.js";
import { PlanWriter } from "./plan-writer.js";
import { Pool } from "./pool.js";

export interface UpdaterOptions {
  /** Whether the user's words and tools' results may differ too. */
  readonly takesWording: boolean;
  readonly cassettes: Cassettes;
  readonly profiles: Registry;
  readonly redactor: Redactor;
  readonly notes: RunNotes;
}

/** What one test has made of the recordings. Each turn answers only one of its requests. */
class Ledger {
  /** By each recorded turn's name: the turn that plays, which is itself unless it was carried. */
  readonly played = new Map<string, Turn>();
  readonly steps: TurnUpdate[] = [];
  readonly plays: Record<string, number> = {};
  /** The folder that its answers have come from, if the test was renamed. */
  former: string | undefined;
}

const nameOf = ({ folder, hash }: Turn): string => `${folder}/${hash}`;
const matchOf = (fit: Fit): Lookup => ({ kind: "match", isSettled: false, ...fit });

/** A sweep's runs pass or fail apart, but their recordings are those of the test around them. */
function ownerOf(scope: Scope): Scope {
  let owner = scope;
  for (let one = scope; one.parent?.settings.folder === scope.settings.folder; one = one.parent)
    if (one.isJudgedApart) owner = one.parent;
  return scope.folderOwner ?? owner;
}

/** Gives a changed request the answer of the recording that it replaces, and stores that once its test has passed. */
export class Updater {
  private readonly writer: PlanWriter;
  private readonly ledgers = new WeakMap<Scope, Ledger>();
  private readonly judgements = new WeakMap<Call, Judgement>();
  private readonly describer = new Describer();
  private isHandingOver = false;

  constructor(private readonly options: UpdaterOptions) {
    this.writer = new PlanWriter(options.cassettes.store, options.profiles, options.notes);
  }

  /** Why a call was left to miss. */
  judgementOf(call: Call): Judgement | undefined {
    return this.judgements.get(call);
  }

  /** As `lookUp`. A scope that is not strict has no misses to mend. */
  readonly lookUp = <Result>(
    call: Call,
    scope: Scope,
    taping: Taping,
    answer: (lookup: Lookup, hasWaited: boolean) => Promise<Result>,
  ): Promise<Result> => {
    const { plays } = this.ledgerOf(scope);
    const use: typeof answer = (lookup, hasWaited) => {
      if ("file" in lookup) plays[lookup.file.hash] = (plays[lookup.file.hash] ?? 0) + 1;
      return answer(lookup, hasWaited);
    };
    const { cassettes } = this.options;
    const { strict, match } = scope.settings;
    if (!strict || match?.by === "order") return lookUp(call, scope, taping, use);
    const asked =
      call.content.stored.upgrade || call.content.problem ? undefined : askedBy(call, match, cassettes);
    const asker = this.askerFor(scope);
    // The test's own answer comes before that of another test, which may just have been updated to the same request.
    const own = asked && this.missesOwnFolder(asked, asker) ? pairInOwnFolder(asked, asker) : undefined;
    const carried = own && this.carried(own, call, scope);
    if (carried) return use(carried, false);
    return lookUp(call, scope, taping, (lookup, hasWaited) => {
      if (lookup.kind === "match") this.matched(lookup.file, scope);
      if (lookup.kind === "match" || lookup.kind === "unreadable" || !asked || own)
        return use(lookup, hasWaited);
      const pairing = pairInOwnFolder(asked, asker) ?? pairElsewhere(asked, asker);
      return use((pairing && this.carried(pairing, call, scope)) ?? lookup, hasWaited);
    });
  };

  /** At the end of a command: writes what has waited for that, or for it to pass. Resolves to what failed. */
  async finish(hasPassed: boolean): Promise<string[]> {
    const failures: string[] = [];
    for (const plan of hasPassed ? this.writer.usage.takePlans() : [])
      await this.writer.submit(plan).catch((error: unknown) => failures.push(messageOf(error)));
    return [...failures, ...(await this.writer.finish())];
  }

  /** Given the root scope once that is closed. Resolves to what failed. */
  async close(root: Scope): Promise<string[]> {
    // Nobody has said whether these tests passed, so that is left to the command around this process.
    this.isHandingOver = true;
    for (const action of root.problems.length === 0 ? root.awaitingPass.splice(0) : []) await action();
    return this.writer.finish();
  }

  private missesOwnFolder({ matcher, sent, gist }: Asked, { store, folder }: Asker): boolean {
    const { turns } = folder ? Pool.of(store, folder) : { turns: [] };
    if (turns.length === 0 || store.problems(folder).length > 0) return false;
    const shared = Pool.of(store, "");
    const matches = (turn: Turn): boolean => matcher.compare(turn, sent, () => false) !== undefined;
    return !turns.some(matches) && !(shared.isSmall ? shared.turns : shared.same(gist)).some(matches);
  }

  private askerFor(scope: Scope): Asker {
    const { store } = this.options.cassettes;
    const { folder } = scope.settings;
    const ledger = this.ledgerOf(scope);
    return {
      store,
      folder,
      isFree: (turn) => !ledger.played.has(nameOf(turn)),
      former: ledger.former,
      mayHaveBeen: (other) => !this.writer.usage.in(join(store.root, other)),
    };
  }

  private matched(turn: Turn, scope: Scope): void {
    const { folder } = scope.settings;
    const ledger = this.ledgerOf(scope);
    const played = ledger.played.get(nameOf(turn));
    if (played && played.hash !== turn.hash) {
      const label = this.options.cassettes.store.label(turn.path);
      scope.failRun(
        `cannot update: a changed request got the answer of ${label}, but that request is still sent too. Record the new one.`,
      );
    }
    if (played) return;
    ledger.played.set(nameOf(turn), turn);
    // With a copy of its own, a test does not break when the other is updated or deleted.
    if (folder && turn.folder && turn.folder !== folder) this.plan(turn, turn, [], scope);
    else if (turn.folder === folder && isImported(turn))
      this.plan(turn, proven(turn, this.options.profiles), [], scope);
    else if (turn.folder === folder || !turn.folder) this.noteUse(turn.folder, turn);
  }

  private carried(pairing: Pairing, call: Call, scope: Scope): Lookup | undefined {
    const { cassettes, takesWording } = this.options;
    const { contrast } = pairing;
    const { turn: old, unmatched } = contrast;
    const ledger = this.ledgerOf(scope);
    const played = ledger.played.get(nameOf(old));
    const again = played && unmatched.matcher.compare(played, unmatched.sent, () => false);
    if (played && again) return matchOf(fitOf(played, again));
    const refuse = (refusal: string): undefined =>
      void this.judgements.set(call, { contrast, remedy: "record", refusal });
    if (played) return refuse(`${cassettes.store.label(old.path)} has answered another request of this test`);
    const judgement = judge(pairing, call);
    if (judgement.remedy === "record" || (judgement.remedy === "wording" && !takesWording))
      return void this.judgements.set(call, judgement);
    const fit = carry(contrast, judgement.takes, call, this.options);
    if (!fit)
      return refuse("the request names a day or a folder that cannot be squared with the recorded one");
    ledger.played.set(nameOf(old), fit.file);
    this.plan(old, fit.file, contrast.changes(), scope, call);
    return matchOf(fit);
  }

  private plan(old: Turn, turn: Turn, changes: readonly Change[], scope: Scope, call?: Call): void {
    const { notes, redactor } = this.options;
    const { folder } = scope.settings;
    const ledger = this.ledgerOf(scope);
    const from = old.folder === folder ? undefined : old.folder;
    const described = call ? this.describer.describe(changes, call.redactorFrom(redactor)) : [];
    const note = { id: crypto.randomUUID(), state: "carried", folder, from, changes: described } as const;
    // Many tests may hold a request that has not changed, such as an embedding of their documents.
    if (from && folder && changes.length > 0) ledger.former = from;
    ledger.steps.push({
      stored: turn.stored,
      hasNewTakes: isImported(old) || turn.stored.takes[0]?.frames !== old.stored.takes[0]?.frames,
      old: { cassette: old.cassette, number: old.number, hash: old.hash },
      note,
    });
    this.noteUse(folder, turn);
    notes.add({ updates: [{ ...note, changes: [] }] });
  }

  private noteUse(folder: string, { hash }: Turn): void {
    this.writer.usage.note(join(this.options.cassettes.store.root, folder), hash);
  }

  private ledgerOf(scope: Scope): Ledger {
    const owner = ownerOf(scope);
    const known = this.ledgers.get(owner);
    if (known) return known;
    const ledger = new Ledger();
    const { folder } = owner.settings;
    this.ledgers.set(owner, ledger);
    owner.onPass(() => this.conclude(ledger, folder, owner.folderOwner === owner && owner.hasPassed));
    return ledger;
  }

  private async conclude({ played, steps, plays }: Ledger, folder: string, isWhole: boolean): Promise<void> {
    const { root } = this.options.cassettes.store;
    const plan: Plan = { root, folder, steps, plays: isWhole ? plays : undefined };
    this.writer.usage.share(
      join(root, folder),
      Array.from(played.values(), ({ hash }) => hash),
    );
    if (!this.isHandingOver) await this.writer.submit(plan);
    else if (steps.length > 0) this.writer.usage.handOver(plan);
  }
}
