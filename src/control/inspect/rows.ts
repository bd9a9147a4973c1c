import { promptOf } from "../../cassettes/names.js";
import type { StoredRequest } from "../../core/request.js";
import { operationOf } from "../../providers/index.js";
import type { Redactor } from "../../redaction/redactor.js";
import type { Row } from "./views.js";

const PREVIEW_CHARACTERS = 200;
/** A stream sent all at once has no pace to speak of. */
const SHORTEST_PACED_MS = 10;

export type Heading = Pick<Row, "provider" | "method" | "path" | "model" | "prompt">;

export function headingOf(request: StoredRequest, redactor: Redactor): Heading {
  // Redacted whole, before the cut can take a secret out of recognition.
  const preview = (text = ""): string => redactor.text(text).slice(0, PREVIEW_CHARACTERS).toWellFormed();
  return {
    provider: preview(request.provider),
    method: request.method,
    path: preview(request.path),
    model: preview(operationOf(request).model),
    prompt: preview(promptOf(request)),
  };
}

/** From the first token to the end. */
export function tokensPerSecond(
  tokens: number,
  firstTokenMs: number | undefined,
  endMs: number,
): number | undefined {
  const span = endMs - (firstTokenMs ?? endMs);
  return span >= SHORTEST_PACED_MS && tokens > 1 ? (tokens / span) * 1000 : undefined;
}
