import { isObject, type JsonObject } from "../../../support/json.js";
import { decodeText } from "../../../support/json-text.js";
import { parseObject } from "../../common/lenient.js";
import type { BatchLine } from "../../common/stored/batch.js";

const MOST_LINES = 50_000;
const MOST_ERRORS = 100;

type Problem = readonly [code: string, message: string, param?: string];

function problemIn(
  line: JsonObject | undefined,
  endpoint: string,
  seen: ReadonlySet<unknown>,
): Problem | undefined {
  if (!line) return ["invalid_json_line", "This line is not parseable as valid JSON."];
  const given = {
    custom_id: typeof line.custom_id === "string",
    method: line.method,
    url: line.url,
    body: isObject(line.body),
  };
  const missing = Object.entries(given).find(([, isGiven]) => !isGiven)?.[0];
  if (missing) return ["missing_required_parameter", `Missing required parameter: '${missing}'.`, missing];
  if (seen.has(line.custom_id)) {
    return [
      "duplicate_custom_id",
      "The custom_id for this request is a duplicate of another request.",
      "custom_id",
    ];
  }
  if (line.url !== endpoint)
    return ["mismatched_url", "The URL provided for this request does not match the batch endpoint.", "url"];
  return undefined;
}

/** The requests in a batch's input file. With any error, the whole batch fails. */
export function readBatchInput(
  content: Buffer,
  endpoint: string,
): { lines: BatchLine[]; errors: JsonObject[] } {
  const lines: BatchLine[] = [];
  const errors: JsonObject[] = [];
  const seen = new Set<unknown>();
  const fail = ([code, message, param]: Problem, line: number | null): number =>
    errors.push({ code, message, param: param ?? null, line });
  for (const [index, text] of decodeText(content).split("\n").entries()) {
    if (text.trim() === "") continue;
    if (errors.length === MOST_ERRORS || lines.length > MOST_LINES) break;
    const line = parseObject(text);
    const problem = problemIn(line, endpoint, seen);
    if (problem) fail(problem, index + 1);
    else lines.push({ customId: line?.custom_id as string, body: line?.body as JsonObject });
    seen.add(line?.custom_id);
  }
  if (lines.length > MOST_LINES)
    fail(["too_many_tasks", `A batch may hold at most ${MOST_LINES} requests.`], null);
  if (lines.length + errors.length === 0) fail(["empty_file", "The batch input file is empty."], null);
  return { lines, errors };
}
