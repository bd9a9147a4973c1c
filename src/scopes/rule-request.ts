import type { IncomingHttpHeaders } from "node:http";
import { type PromptSummary, summaryOf } from "../core/prompt-summary.js";
import type { Format } from "../protocols/index.js";
import type { Call } from "../sources/call.js";
import type { JsonObject } from "../support/json.js";

/** What a `when` or `reply` function is given. */
export interface RuleRequest extends PromptSummary {
  /** The provider's name. */
  readonly provider: string;
  /** The format in which it asks. Unset on a path of no known format. */
  readonly format: Format | undefined;
  /** The HTTP method. */
  readonly method: string;
  /** The provider's own path. */
  readonly path: string;
  /** The headers, as they came. */
  readonly headers: IncomingHttpHeaders;
  /** A copy of the JSON body. */
  readonly body: JsonObject;
  /** The model that the body or the path names. */
  readonly model: string;
  /** Whether it asks for a stream. */
  readonly stream: boolean;
}

/** The function gets copies, since whatever it changes must not reach the answer or the log. */
export function ruleRequestOf({ content, operation, headers, prompt }: Call): RuleRequest {
  const { provider, method, path } = content.stored;
  const { format, model = "", framing } = operation;
  let body: JsonObject | undefined;
  return {
    provider,
    format,
    method,
    path,
    headers: { ...headers },
    get body(): JsonObject {
      body ??= structuredClone(content.json ?? operation.body);
      return body;
    },
    model,
    stream: framing !== undefined,
    ...summaryOf(prompt, operation.body),
  };
}
