import type { JsonObject } from "../../core/json.js";
import { endStream } from "../endings.js";
import { Locator } from "../position.js";
import { objectsAt, type Quirk, rewriteEvents } from "./rewrite.js";

export const errorThenDone: Quirk = {
  description: "An error in mid-stream is followed by [DONE], so the stream looks complete.",
  formats: ["chat", "completions"],
  withholds: true,
  apply(reply, injection) {
    const locator = new Locator(reply, injection);
    const position = locator.locate(undefined) ?? 0;
    const profile = {
      ...injection.profile,
      dialect: { ...injection.profile.dialect, chatDoneAfterError: true },
    };
    const message = profile.streamErrorMessage;
    return endStream(locator.reply, { ...injection, profile, position }, { kind: "error", message });
  },
};

export const noFinishReason: Quirk = {
  description: "The stream never gives a finish reason.",
  formats: ["chat", "completions", "messages"],
  apply: (reply, injection) => rewriteEvents(reply, injection, (data) => replaceReasons(data, () => null)),
};

const PLAIN_STOPS = new Map([
  ["tool_calls", "stop"],
  ["tool_use", "end_turn"],
]);

export const stopOnToolTurn: Quirk = {
  description: "A turn that calls tools ends with the ordinary stop reason.",
  formats: ["chat", "messages"],
  apply: (reply, injection) =>
    rewriteEvents(reply, injection, (data) =>
      replaceReasons(data, (reason) => PLAIN_STOPS.get(reason) ?? reason),
    ),
};

function replaceReasons(data: JsonObject, replace: (reason: string) => string | null): void {
  for (const holder of [...objectsAt(data.choices), ...objectsAt(data.delta)]) {
    for (const field of ["finish_reason", "stop_reason"]) {
      const reason = holder[field];
      if (typeof reason === "string") holder[field] = replace(reason);
    }
  }
}
