import { describeChanges } from "../changes/description.js";
import { roundedMs } from "../core/clock.js";
import type { StoredRequest } from "../core/request.js";
import { SWITCHING_PROTOCOLS } from "../core/socket.js";
import { nearestTo } from "../exchange/miss.js";
import type { Services } from "../exchange/services.js";
import type { LogEntry } from "../log/log-entry.js";
import { modeOfKey } from "../providers/access.js";
import { KEY_HEADERS } from "../sources/call.js";
import { canonicalJson } from "../support/json.js";
import { linkTo } from "./cassette-list.js";
import type { Sender } from "./curl.js";
import { elapsedOf, readEntry } from "./logged-attempt.js";
import { waysOn } from "./misses.js";
import { readRequest } from "./reading-thread.js";
import type { RequestDetail, RequestRow } from "./views.js";

/** For a miss, the nearest cassette. For a generated answer, one that the caller probably meant. */
async function comparisonFor(entry: LogEntry, services: Services): Promise<RequestDetail["nearest"]> {
  const { call, source, redactor, miss, status } = entry;
  // A session's messages are in no request.
  if (status === SWITCHING_PROTOCOLS)
    return miss?.nearest ? { ...linkTo(miss.nearest, redactor), changes: miss.changes } : undefined;
  const couldHaveMatched = source === "generated" && entry.rawMessage === undefined;
  // Its scope may be closed by now.
  const settings = { ...services.scopes.root.settings, folder: miss?.folder ?? "" };
  const nearest =
    source === "miss" || couldHaveMatched ? await nearestTo(call, services, settings) : undefined;
  // A cassette that does not differ came after the request.
  if (!nearest || (source !== "miss" && (!nearest.isNear || nearest.distance === 0))) return undefined;
  const { turn, changes } = nearest.contrast;
  const sorted = (request: StoredRequest): string =>
    redactor.text(JSON.stringify(JSON.parse(canonicalJson(request)), null, 2));
  return {
    ...linkTo(turn.path, redactor),
    changes: describeChanges(changes(), redactor),
    bodies: {
      recorded: sorted(redactor.forRequest(turn.request, {}, turn.operation).request(turn.request)),
      sent: sorted(redactor.request(call.content.stored)),
    },
  };
}

function senderOf({ call, redactor, source, planned, status }: LogEntry, base: string): Sender {
  const header = KEY_HEADERS.find((name) => call.headers[name]);
  const notes = [
    planned.length > 0 &&
      !call.headers["x-tokentape-fault"] &&
      "The fault came from a rule or the queue, and is not in the command.",
    planned.length === 0 &&
      status === 429 &&
      "The rate limit counts for each key and window, so it may let the command through.",
    source === "rule" &&
      "A rule answered. A script's step, or a counted rule, is used up and gives no second answer.",
    source === "live" && "The provider answered. It needs your real key, and may answer otherwise.",
  ];
  return {
    base,
    headers: redactor.headers(call.headers),
    key: header && { header, mode: modeOfKey(call.profile, call.apiKey) },
    notes: notes.filter((note) => note !== false),
  };
}

/** `base` is the URL of the entry's scope. */
export async function requestDetail(
  entry: LogEntry,
  row: RequestRow,
  services: Services,
  base: string,
): Promise<RequestDetail> {
  const nearest = await comparisonFor(entry, services);
  const { call, redactor, deliveries, faults } = entry;
  const elapsedMs = elapsedOf(entry);
  const strikes = entry.fired.map(({ fault, at, afterEvents }, index) => ({
    at: roundedMs(at),
    afterEvents,
    type: fault.type,
    json: JSON.stringify(faults[index]),
  }));
  const { headers, frames, answer, speech, firstOutputMs } = await readEntry(entry, true);
  const hasClientLeft = !entry.ending && entry.outcome !== "streaming" && entry.outcome !== "completed";
  return {
    row,
    request: await readRequest(call.content.stored, call.operation, redactor, senderOf(entry, base)),
    response: {
      ...{ headers, answer, speech, firstOutputMs },
      frames: deliveries && frames,
      headersMs: entry.timings.headersMs,
      cutShortBy: entry.ending === "timeout" ? "read timeout" : hasClientLeft ? "client left" : undefined,
      strikes,
    },
    elapsedMs,
    message: entry.message,
    unreached: entry.unreached.map((fault) => JSON.stringify(fault)),
    loosened: entry.loosened.map((what) => redactor.text(what)),
    cassette: entry.cassette === undefined ? undefined : linkTo(entry.cassette, redactor),
    waysOn: waysOn(entry.miss ? [entry.miss] : []),
    nearest,
  };
}
