import { walkDifferences } from "../../cassettes/differences.js";
import type { Cassette } from "../../cassettes/schema.js";
import { frameBytes } from "../../cassettes/take.js";
import { formatPath, isObject } from "../../core/json.js";
import { framingOf } from "../../framing/index.js";
import { operationOf } from "../../providers/index.js";
import { redactFrames } from "../../redaction/frames.js";
import type { Redactor } from "../../redaction/redactor.js";
import { looksSecret } from "../../redaction/secrets.js";

function holdsSecretName(value: unknown, redactor: Redactor): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsSecretName(item, redactor));
  if (!isObject(value)) return false;
  return Object.keys(value).some(
    (name) => redactor.text(name) !== name || holdsSecretName(value[name], redactor),
  );
}

/** The places that the redactor would change. What stands there is never returned. */
export function placesOfSecrets({ note = "", request, takes }: Cassette, base: Redactor): string[] {
  const redactor = base.forRequest(request, {});
  const places: string[] = [];
  const compare = (stored: unknown, redacted: unknown, path: (string | number)[]): void => {
    const onDifference = (place: readonly (string | number)[], value: unknown): boolean => {
      // A secret header or parameter is blanked whatever it holds, even a stand-in such as "test".
      const texts = [value].flat().map(String);
      const isByName = place[1] === "query" || place[2] === "headers";
      if (!isByName || texts.some((text) => looksSecret(text) || redactor.text(text) !== text))
        places.push(formatPath(place));
      return true;
    };
    walkDifferences(stored, redacted, onDifference, path);
  };
  compare(note, redactor.text(note), ["note"]);
  compare(request, redactor.request(request), ["request"]);
  if (holdsSecretName(request, redactor)) places.push("the name of a field in request");
  takes.forEach(({ headers, frames, status }, index) => {
    compare(headers, redactor.headers(headers), ["takes", index, "headers"]);
    const stored = frames.map(frameBytes);
    // A plain body may be kept in several pieces, which mean something only when joined.
    const framing = framingOf({ status, headers }, operationOf(request).framing);
    const pieces = framing ? stored : [Buffer.concat(stored)];
    const first = redactFrames(pieces, redactor, status >= 400, framing).findIndex(
      (bytes, at) => bytes !== pieces[at],
    );
    if (first !== -1) places.push(`takes[${index}].frames${framing ? `[${first}]` : ""}`);
  });
  return places;
}
