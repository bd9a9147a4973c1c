import type { Take } from "../../cassettes/schema.js";
import { takeBody } from "../../cassettes/take.js";
import { holdsStandIn, NUMBER_STAND_IN_PREFIX } from "../../core/placeholder.js";
import { isAnsweredByModel } from "../../protocols/common/by-model.js";
import type { Operation } from "../../protocols/operation.js";
import { Refusal } from "../../support/errors.js";
import { lazy } from "../../support/lazy.js";
import type { Outbound } from "./outbound.js";

/** A field of a JSON body or a form that is named for a credential, with a redacted value. */
const REDACTED_CREDENTIAL = new RegExp(
  String.raw`(?:token|secret|key|password|jwt|sig|signature|"value)(?:"\s*:\s*"?|=)(?:(?:Bearer )?(?:\[|%5B)REDACTED(?!:data)|${NUMBER_STAND_IN_PREFIX})`,
  "i",
);

const ISSUED = new RegExp(
  String.raw`(?:\[|%5B)REDACTED(?::credential[^\]]*\]|\]|%5D)|${NUMBER_STAND_IN_PREFIX}`,
  "g",
);

/** Whether a take hands out a credential, as a login does. Its replay has only a stand-in to give. */
export function issuesCredential(operation: Operation, take: Take): boolean {
  if (isAnsweredByModel(operation)) return false;
  const text = `${Object.values(take.headers)} ${takeBody(take)}`;
  const sent = lazy(() => JSON.stringify(operation.body));
  // Format 1 wrote the same word for an account's id, and a page may have it for reasons of its own.
  return (text.match(ISSUED) ?? []).some((found) =>
    found.includes(":") ? take.status < 400 && !sent().includes(found) : REDACTED_CREDENTIAL.test(text),
  );
}

function placeOfStandIn({ path, headers, body }: Outbound): string | undefined {
  const header = Object.keys(headers).find((name) => holdsStandIn(String(headers[name])));
  if (header) return `${header} header`;
  if (holdsStandIn(path)) return "URL";
  const text = body.toString("latin1");
  // A prompt may say "[REDACTED]" for reasons of its own.
  const isInBody =
    holdsStandIn(text) && (REDACTED_CREDENTIAL.test(text) || holdsStandIn(text.replace(/REDACTED/gi, "")));
  return isInBody ? "body" : undefined;
}

/** The provider would refuse a stand-in, or worse, answer as if it were the real value. */
export function refuseStandIns(outbound: Outbound): void {
  const place = placeOfStandIn(outbound);
  if (!place) return;
  const message =
    `tokentape did not send this request: its ${place} holds the stand-in that a cassette gave for a redacted secret. ` +
    "Record the request that returns the secret again: name its provider too, and delete its cassette or use --overwrite.";
  throw new Refusal(400, message, { code: "stand_in", headers: { "x-should-retry": "false" } });
}
