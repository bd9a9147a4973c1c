import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import type { HandlerContext, LineResult } from "../../protocol.js";
import { Job, type JobState } from "./job.js";

/** How long a batch takes at speed 1: long enough for an app to be seen polling. */
export const BATCH_SECONDS = 5;

export interface BatchLine {
  readonly customId: string;
  readonly body: JsonObject;
}

export interface BatchResult extends LineResult {
  readonly customId: string;
}

/** Requests to one path. They are answered when the batch is first seen to be done, so a cancelled one uses no rule. */
export class Batch {
  readonly job: Job;
  private readonly send: HandlerContext["send"];
  private answering: Promise<BatchResult[]> | undefined;

  constructor(
    { storage, send }: HandlerContext,
    private readonly path: string,
    readonly lines: readonly BatchLine[],
  ) {
    this.job = new Job(storage, BATCH_SECONDS * 1000);
    this.send = send;
  }

  /** It has results only once it is done. */
  async poll(): Promise<{ state: JobState; results: readonly BatchResult[] }> {
    const state = this.job.poll();
    if (state === "done") this.answering ??= this.answer();
    return { state, results: (await this.answering) ?? [] };
  }

  /** In order, so that a script's steps go to the lines as they stand. */
  private async answer(): Promise<BatchResult[]> {
    const results: BatchResult[] = [];
    for (const { customId, body } of this.lines)
      results.push({ customId, ...(await this.send(this.path, body)) });
    return results;
  }
}

export function jsonLines(values: readonly unknown[]): string {
  return values.map((value) => `${stringifyExact(value)}\n`).join("");
}
