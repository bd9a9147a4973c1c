import { join } from "node:path";
import type { CassetteStore } from "../cassettes/store.js";
import { Turn } from "../cassettes/turn.js";
import { CassetteWriter } from "../cassettes/writer.js";
import type { Registry } from "../providers/registry.js";
import type { UpdateNote } from "../summary/notes.js";
import type { RunNotes } from "../summary/run-notes.js";
import { messageOf, TapeError } from "../support/errors.js";
import { applySteps, keepOnlyPlayed, type Plan, type TurnUpdate } from "./plan.js";
import { RunUsage } from "./usage.js";

/** Only the end of the run tells a renamed test from a new one that resembles another. */
const mayBeAnothers = ({ note }: TurnUpdate): boolean => Boolean(note.from) && note.changes.length > 0;

/** Writes the updates of tests that have passed. */
export class PlanWriter {
  readonly usage = new RunUsage(() => this.notes.file?.path);
  private readonly waiting: Plan[] = [];

  constructor(
    private readonly store: CassetteStore,
    private readonly profiles: Registry,
    private readonly notes: RunNotes,
  ) {}

  async submit(plan: Plan): Promise<void> {
    if (plan.steps.some(mayBeAnothers)) this.waiting.push(plan);
    else await this.write(plan);
  }

  /** Writes what has waited for the end of the run. Resolves to why any of it was not. */
  async finish(): Promise<string[]> {
    const failures: string[] = [];
    for (const plan of this.waiting.splice(0)) {
      this.usage.catchUp();
      const from = plan.steps.find((step) => mayBeAnothers(step) && this.isAnothers(plan, step))?.note.from;
      const refusal = from && `its answers are those of ${from}, which another test still uses`;
      if (refusal) this.tell(plan, { state: "refused", refusal });
      if (refusal) failures.push(`${plan.folder || "the run"} must be recorded: ${refusal}`);
      else await this.write(plan).catch((error: unknown) => failures.push(messageOf(error)));
    }
    return failures;
  }

  private isAnothers({ root }: Plan, { stored, note }: TurnUpdate): boolean {
    const { hash } = new Turn("", 1, stored, this.profiles);
    return this.usage.in(join(root, note.from as string))?.has(hash) === false;
  }

  private async write(plan: Plan): Promise<void> {
    const { root, folder, steps, plays } = plan;
    if (steps.length === 0) return;
    const writer = root === this.store.root ? this.store.writer : new CassetteWriter(root, this.profiles);
    const isNeeded = (hash: string): boolean => this.usage.in(join(root, folder))?.has(hash) === true;
    try {
      const removed = await writer.edit(folder, (draft) => {
        this.usage.catchUp();
        applySteps(draft, steps, this.profiles, isNeeded);
        return plays ? keepOnlyPlayed(draft, plays) : 0;
      });
      const noteOf = (): UpdateNote => ({ id: crypto.randomUUID(), state: "removed", folder, changes: [] });
      this.tell(plan, { state: "written" });
      if (removed > 0) this.notes.add({ updates: Array.from({ length: removed }, noteOf) });
    } catch (error) {
      this.tell(plan, { state: "refused", refusal: messageOf(error) });
      throw new TapeError(`cannot update: ${messageOf(error)}`, { cause: error });
    }
  }

  private tell({ steps }: Plan, outcome: Pick<UpdateNote, "state" | "refusal">): void {
    this.notes.add({ updates: steps.map(({ note }) => ({ ...note, ...outcome })) });
  }
}
