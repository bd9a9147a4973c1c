import * as z from "zod";
import { takeSchema } from "../cassettes/schema.js";
import { CHANGE_KINDS } from "../changes/changes.js";
import type { DescribedChange } from "../changes/description.js";
import { type MissCause, REMEDIES } from "../changes/miss-cause.js";
import { FINISHES } from "../core/answer.js";
import { faultSchema } from "../faults/index.js";
import { OUTCOMES, type RequestRecord } from "../log/record.js";
import { FORMATS } from "../protocols/index.js";
import { SOURCE_NAMES } from "../sources/source.js";
import { UPDATE_STATES, type UpdateNote } from "../summary/notes.js";
import { lazy } from "../support/lazy.js";

const changesSchema = (): z.ZodType<readonly DescribedChange[]> =>
  z.array(
    z.object({
      kind: z.enum(CHANGE_KINDS),
      title: z.string().describe("Such as: the system prompt changed."),
      line: z.int().optional().describe("The first line that changed."),
      excerpt: z.string(),
      diff: z.array(z.string()),
    }),
  );

export const missCauseSchema = lazy(() =>
  z.object({
    id: z.string(),
    request: z.string(),
    provider: z.string(),
    folder: z.string().describe("The scope's own cassette folder."),
    nearest: z.string().optional().describe("The cassette that it was probably meant for."),
    changes: changesSchema(),
    remedy: z.enum(REMEDIES).describe("The least that gets it an answer."),
    refusal: z.string().optional().describe("Why an update does not keep that cassette's answer."),
    suggestion: z.string().optional().describe("A match setting that passes over an id or a time."),
    toUpdate: z.string().optional().describe("How to keep the recorded answer, if an update can."),
    toRecord: z.string().describe("How to record it."),
  } satisfies Record<keyof MissCause, z.ZodType>),
);

/** What the summary of a run is made of. */
export const notesSchema = lazy(() =>
  z.object({
    misses: z.array(missCauseSchema()).optional(),
    updates: z
      .array(
        z.object({
          id: z.string(),
          state: z.enum(UPDATE_STATES).describe("An answer is carried at once, and written after a pass."),
          folder: z.string().describe("The scope's own cassette folder."),
          from: z.string().optional().describe("The folder that the answer was copied from."),
          changes: changesSchema(),
          refusal: z.string().optional(),
        } satisfies Record<keyof UpdateNote, z.ZodType>),
      )
      .optional()
      .describe("What an update has done on this server since it last said."),
  }),
);

export const requestRecordSchema = lazy(() =>
  z.object({
    id: z.int(),
    scope: z.string(),
    provider: z.string(),
    format: z.enum(FORMATS).optional(),
    request: z.looseObject({
      method: z.string(),
      path: z.string(),
      headers: z.looseObject({}),
      body: z.unknown().optional(),
    }),
    prompt: z.string().describe("The last text that the human wrote."),
    system: z.string(),
    tools: z.array(z.string()),
    toolResults: z.array(z.looseObject({ name: z.string().optional(), text: z.string() })),
    loosened: z.array(z.string()).describe("What was passed over or bound to make the cassette match."),
    stale: z
      .boolean()
      .describe("The cassette has a take for it that answered an earlier form of the request."),
    answer: z
      .object({
        text: z.string(),
        reasoning: z.string(),
        refusal: z.string(),
        toolCalls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
        finish: z.enum(FINISHES).optional(),
        error: z.string().optional(),
      })
      .optional(),
    socket: takeSchema.shape.socket,
    source: z.enum(SOURCE_NAMES).optional(),
    status: z.int().optional(),
    cassette: z.string().optional(),
    message: z.string().optional(),
    miss: missCauseSchema().optional().describe("Why it had no recording."),
    faults: z.array(faultSchema()).describe("The faults that fired."),
    unreached: z.array(faultSchema()).describe("The faults whose position the response never came to."),
    events: z.int(),
    tokens: z.int(),
    timings: z.object({
      startedAt: z.string(),
      headersMs: z.number().optional(),
      firstTokenMs: z.number().optional(),
      totalMs: z.number().optional(),
    }),
    outcome: z.enum(OUTCOMES),
  } satisfies Record<keyof RequestRecord, z.ZodType>),
);
