import { printable } from "../support/printable.js";

/** Work that ends sooner than this shows nothing. */
const QUIET_MS = 500;
const REDRAW_MS = 100;
const LINE_EVERY_MS = 5000;
const ERASE_LINE = "\r\u001b[K";

interface ProgressOutput {
  readonly isTTY?: boolean;
  write(text: string): unknown;
}

/** `checking 120/900` on standard error: one line that redraws itself on a terminal, and a line now and then in a log. */
export class Progress {
  private done = 0;
  private dueAt = performance.now() + QUIET_MS;
  private isDrawn = false;

  constructor(
    private readonly activity: string,
    /** May be raised as more work is found. */
    public total: number,
    private readonly output: ProgressOutput = process.stderr,
  ) {}

  /** Counts one item as done. */
  step(): void {
    this.done++;
    const now = performance.now();
    if (now < this.dueAt) return;
    const line = `${printable(this.activity)} ${this.done}/${this.total}`;
    this.isDrawn = this.output.isTTY === true;
    this.dueAt = now + (this.isDrawn ? REDRAW_MS : LINE_EVERY_MS);
    this.output.write(this.isDrawn ? ERASE_LINE + line : `${line}\n`);
  }

  /** Takes the line off the terminal: call it before printing anything else, and at the end. */
  clear(): void {
    if (this.isDrawn) this.output.write(ERASE_LINE);
    this.isDrawn = false;
  }
}
