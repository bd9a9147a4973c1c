import type { MissCause } from "../changes/miss-cause.js";
import { mergeNotes, type Notes, type UpdateNote } from "./notes.js";
import { RunFile } from "./run-file.js";

/** A server may run for days. */
const MOST_MISSES = 20_000;

/** One server's part in the summary of a run. */
export class RunNotes {
  /** Set where this process is one of a run's several. */
  file: RunFile | undefined;
  /** Under `-- COMMAND`: the words after `tokentape update` that run the same again. */
  again: string | undefined;
  private readonly misses = new Map<string, MissCause>();
  private readonly updates: UpdateNote[] = [];

  constructor(environment: NodeJS.ProcessEnv) {
    this.file = RunFile.around(environment);
  }

  /** Outside any run a miss may be meant, and only its test's verdict adds it. */
  missed(cause: MissCause): void {
    if (this.file) this.add({ misses: [cause] });
  }

  add(notes: Notes): void {
    if (this.again === undefined && this.file?.add(notes)) return;
    for (const miss of notes.misses ?? []) if (this.misses.size < MOST_MISSES) this.misses.set(miss.id, miss);
    for (const update of notes.updates ?? []) this.updates.push(update);
  }

  /** What is in no file, for whoever will print it: these misses, and all that an update has done. */
  take(misses: readonly MissCause[] = [...this.misses.values()]): ReturnType<typeof mergeNotes> {
    for (const { id } of misses) this.misses.delete(id);
    return mergeNotes([{ misses, updates: this.updates.splice(0) }]);
  }
}
