import { emptyChoices, longLine, noDelta, runningUsage } from "./chunks.js";
import { errorThenDone, noFinishReason, stopOnToolTurn } from "./finishes.js";
import { changingItemIds, eventAfterEnd } from "./items.js";
import { toolBlankId, toolNoIndex, unfinishedToolArguments } from "./tools.js";

export const QUIRKS = {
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

export type QuirkName = keyof typeof QUIRKS;
