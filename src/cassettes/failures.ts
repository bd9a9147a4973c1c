import { isObject, tryParse } from "../core/json.js";
import { splitterFor } from "../framing/splitter.js";
import { parseEvents, type SseEvent } from "../framing/sse.js";
import type { Take } from "./schema.js";

const TERMINAL_TYPE =
  /^(?:message_stop|response\.(?:completed|incomplete|failed)|session\.stopped|done|end|(?:message|stream)[-_]end|(?:transcript\.text|speech\.audio)\.done|image_(?:generation|edit)\.completed|error)$/;
const MAY_TELL =
  /\[DONE\]|error|failed|stop(?:ped)?"|complete|[."]done"|[-_"]end"|finishReason|^event: ?(?:done|end)/m;

/** What a frame of any provider says about its stream: that it has failed, that it is over, or neither. */
export function signalOf(frame: string): "error" | "terminal" | undefined {
  if (!MAY_TELL.test(frame)) return undefined;
  const { event, data }: SseEvent = parseEvents(`${frame}\n\n`)[0] ?? { data: frame };
  if (data.trim() === "[DONE]") return "terminal";
  const parsed = tryParse(data);
  const fields = isObject(parsed) ? parsed : {};
  const type = String(event ?? fields.type ?? fields.event_type);
  if (fields.error || type === "error" || type === "response.failed") return "error";
  const hasLastCandidate = Array.isArray(fields.candidates) && fields.candidates.at(-1)?.finishReason;
  return TERMINAL_TYPE.test(type) || fields.done === true || hasLastCandidate ? "terminal" : undefined;
}

/** A status that says more about the moment, or the key, than about the request. */
export function isTransientStatus(status: number): boolean {
  return status >= 500 || [401, 403, 408, 429].includes(status);
}

/** Why a take is a transient failure, if it is one. */
export function transientFailureOf({ status, ending, headers, frames }: Take): string | undefined {
  if (isTransientStatus(status)) return `status ${status}`;
  if (ending === "close" || ending === "reset") return "a broken connection";
  if (status >= 300 || !splitterFor(headers["content-type"])) return undefined;
  const hasError = frames.some(([, content]) => typeof content === "string" && signalOf(content) === "error");
  return hasError ? "an error in the stream" : undefined;
}
