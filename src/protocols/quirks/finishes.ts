import type { JsonObject } from "../../support/json.js";
import { objectsAt, type Quirk } from "./quirk.js";

export const errorThenDone: Quirk = {
  description: "An error in mid-stream is followed by [DONE], so the stream looks complete.",
  formats: ["chat", "completions"],
  withholds: true,
  failsAs: { chatDoneAfterError: true },
};

export const noFinishReason: Quirk = {
  description: "The stream never gives a finish reason.",
  formats: ["chat", "completions", "messages"],
  editor: () => (data) => replaceReasons(data, () => null),
};

const PLAIN_STOPS = new Map([
  ["tool_calls", "stop"],
  ["tool_use", "end_turn"],
]);

export const stopOnToolTurn: Quirk = {
  description: "A turn that calls tools ends with the ordinary stop reason.",
  formats: ["chat", "messages"],
  editor: () => (data) => replaceReasons(data, (reason) => PLAIN_STOPS.get(reason) ?? reason),
};

function replaceReasons(data: JsonObject, replace: (reason: string) => string | null): void {
  for (const holder of [...objectsAt(data.choices), ...objectsAt(data.delta)]) {
    for (const field of ["finish_reason", "stop_reason"]) {
      const reason = holder[field];
      if (typeof reason === "string") holder[field] = replace(reason);
    }
  }
}
