import { canonicalJson } from "../../core/json.js";
import type { StoredRequest } from "../../core/request.js";
import { nearestTo } from "../../exchange/miss.js";
import type { Services } from "../../exchange/services.js";
import type { LogEntry } from "../../log/log-entry.js";
import { linkTo } from "./cassette-list.js";
import { elapsedOf } from "./feed.js";
import { readResponse } from "./reading-thread.js";
import { requestView } from "./request-view.js";
import type { RequestDetail, RequestRow } from "./views.js";

/** For a miss, the nearest cassette. For a generated answer, one that the caller probably meant. */
async function comparisonFor(entry: LogEntry, services: Services): Promise<RequestDetail["nearest"]> {
  const { call, source, redactor } = entry;
  const couldHaveMatched = source === "generated" && entry.rawMessage === undefined;
  const nearest = source === "miss" || couldHaveMatched ? await nearestTo(call, services) : undefined;
  // A cassette that does not differ came after the request.
  if (!nearest || (source !== "miss" && (!nearest.isNear || nearest.differences.length === 0)))
    return undefined;
  const sorted = (request: StoredRequest): string =>
    redactor.text(JSON.stringify(JSON.parse(canonicalJson(request)), null, 2));
  return {
    ...linkTo(nearest.file, redactor),
    fields: [
      ...nearest.differences.map(({ field }) => redactor.text(field)),
      ...(nearest.hasMoreDifferences ? ["…"] : []),
    ],
    recorded: sorted(redactor.forRequest(nearest.request, {}).request(nearest.request)),
    sent: sorted(redactor.request(call.content.shape.request)),
  };
}

/** `base` is the URL of the entry's scope. */
export async function requestDetail(
  entry: LogEntry,
  rowOf: (entry: LogEntry) => RequestRow,
  services: Services,
  base: string,
): Promise<RequestDetail> {
  const nearest = await comparisonFor(entry, services);
  const { call, redactor, deliveries, status = 200, responseHeaders: headers = {}, faults } = entry;
  const { stored } = call.content;
  const row = rowOf(entry);
  const elapsedMs = elapsedOf(row);
  const seen = { status, headers, pieces: deliveries ?? [], isWhole: row.outcome === "completed" };
  const strikes = entry.fired.map(({ fault, at, afterEvents }, index) => ({
    at: Math.round(at * 10) / 10,
    afterEvents,
    type: fault.type,
    json: JSON.stringify(faults[index]),
  }));
  return {
    row,
    request: requestView(stored, redactor.headers(call.headers), redactor, base),
    response: {
      ...(await readResponse(stored, seen, redactor)),
      ...(!deliveries && { frames: undefined }),
      headersMs: entry.timings.headersMs,
      strikes,
    },
    elapsedMs,
    message: entry.message,
    unreached: entry.unreached.map((fault) => JSON.stringify(fault)),
    cassette: entry.cassette === undefined ? undefined : linkTo(entry.cassette, redactor),
    nearest,
  };
}
