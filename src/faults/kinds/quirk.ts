import * as z from "zod";
import { FORMATS, type Format } from "../../protocols/index.js";
import { needsStream, wholeFault } from "../kind.js";
import { eventAfterEnd } from "../quirks/after-end.js";
import { emptyChoices, noDelta, runningUsage } from "../quirks/chunks.js";
import { errorThenDone, noFinishReason, stopOnToolTurn } from "../quirks/finishes.js";
import { changingItemIds } from "../quirks/item-ids.js";
import { longLine } from "../quirks/long-line.js";
import { toolBlankId, toolNoIndex, unfinishedToolArguments } from "../quirks/tools.js";

const BY_NAME = {
  "error-then-done": errorThenDone,
  "long-line": longLine,
  "empty-choices": emptyChoices,
  "no-delta": noDelta,
  "tool-no-index": toolNoIndex,
  "tool-blank-id": toolBlankId,
  "unfinished-tool-arguments": unfinishedToolArguments,
  "no-finish-reason": noFinishReason,
  "stop-on-tool-turn": stopOnToolTurn,
  "changing-item-ids": changingItemIds,
  "running-usage": runningUsage,
  "event-after-end": eventAfterEnd,
};

type QuirkName = keyof typeof BY_NAME;

/** The formats that each quirk applies to. */
export const QUIRKS = Object.fromEntries(
  Object.entries(BY_NAME).map(([name, { formats = FORMATS }]) => [name, formats]),
) as Record<QuirkName, readonly Format[]>;

export const quirk = wholeFault({
  schema: () =>
    z
      .strictObject({
        type: z.literal("quirk"),
        name: z.enum(Object.keys(BY_NAME) as QuirkName[]).meta({
          description: "Which deviation.",
          enumDescriptions: Object.values(BY_NAME).map(({ description }) => description),
        }),
      })
      .describe("Departs from the format in a way that real providers and gateways do."),
  stage: "content",
  withholds: ({ name }) => BY_NAME[name].withholds === true,
  objection(target, { name }) {
    const { formats } = BY_NAME[name];
    if (!formats || (target.format && formats.includes(target.format))) return needsStream(target);
    return `named ${name} applies only to these formats: ${formats.join(", ")}`;
  },
  apply: (reply, injection, { name }) =>
    reply.framing ? BY_NAME[name].apply({ ...reply, framing: reply.framing }, injection) : reply,
});
