import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isObject, tryParse } from "../support/json.js";
import type { Notes } from "./notes.js";

/** Names the run's file. Whoever sets it prints the summary. */
export const RUN_VARIABLE = "TOKENTAPE_RUN_FILE";

/** Where all the processes of one test run leave notes, one JSON object a line. The first note makes it. */
export class RunFile<Entry extends object = Notes> {
  private position = 0;

  constructor(readonly path: string) {}

  static create(): RunFile {
    return new RunFile(join(tmpdir(), `tokentape-${crypto.randomUUID()}.jsonl`));
  }

  /** That of the run around this process. A test may give its server an environment of its own. */
  static around<Entry extends object = Notes>(environment = process.env): RunFile<Entry> | undefined {
    const path = environment[RUN_VARIABLE] || process.env[RUN_VARIABLE];
    return path ? new RunFile(path) : undefined;
  }

  /** It is written at once, since a test process may just exit. Returns whether it could be. */
  add(entry: Entry): boolean {
    try {
      appendFileSync(this.path, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
      return true;
    } catch {
      return false;
    }
  }

  /** The whole lines that have been added since the last call. */
  read(): Entry[] {
    if (!existsSync(this.path)) return [];
    const file = openSync(this.path, "r");
    const bytes = Buffer.alloc(Math.max(0, fstatSync(file).size - this.position));
    readSync(file, bytes, { position: this.position });
    closeSync(file);
    const end = bytes.lastIndexOf("\n") + 1;
    this.position += end;
    return bytes.toString("utf8", 0, end).split("\n").map(tryParse).filter(isObject) as Entry[];
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}
