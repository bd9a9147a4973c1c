import { authorOf, splitConversation } from "../conversation/conversation.js";
import type { StoredRequest } from "../core/request.js";
import { isAnsweredByModel } from "../protocols/common/by-model.js";
import type { Operation } from "../protocols/operation.js";
import { isJoined } from "./deltas.js";
import type { Secret } from "./kinds.js";
import { labelOf, SCHEME } from "./names.js";
import { redactRequest, redactValue, type Strings } from "./request.js";
import { certainSecret } from "./secrets.js";
import type { Said } from "./survey.js";
import { isRandom } from "./values.js";

/** Walks as a redaction does, and changes nothing. */
function listener(said: Said[], isModels: boolean): Strings {
  return {
    text(text, field = "") {
      said.push({ text, field, isModels });
      return text;
    },
    number: (text, field) => void said.push({ text, field, isModels, isNumber: true }),
    bytes: (bytes) => bytes,
    whole: (text) => text,
  };
}

/** A client may send a streamed answer back as one message for each delta. */
function joined(said: readonly Said[]): Said[] {
  const byField = new Map<string, string>();
  for (const { text, field, isNumber } of said)
    if (!isNumber && isJoined(field)) byField.set(field, (byField.get(field) ?? "") + text);
  return Array.from(byField, ([field, text]) => ({ text, field, isModels: true }));
}

/** What each of these messages says, in order. */
export function saidIn(messages: readonly (readonly [message: unknown, isModels: boolean])[]): Said[] {
  const said: Said[] = [];
  let run = { from: 0, length: 0 };
  messages.forEach(([message, isModels], index) => {
    run = isModels
      ? { from: run.length ? run.from : said.length, length: run.length + 1 }
      : { from: 0, length: 0 };
    redactValue(message, listener(said, isModels));
    if (run.length > 1 && !messages[index + 1]?.[1]) said.push(...joined(said.slice(run.from)));
  });
  return said;
}

/**
 * A key that signs a call in is as good as one in a header, also where a field outside the messages has it.
 * A password is not: a login's reply depends on it.
 */
function credentialsIn(setup: readonly Said[], form: string | undefined): Secret[] {
  const pairs = Array.from(new URLSearchParams(/\s/.test(form ?? " ") ? "" : form), ([field, text]) => ({
    field,
    text,
  }));
  return [...setup, ...pairs].flatMap(({ field, text }) => {
    const label = labelOf(field);
    if (!label?.isCertain || label.kind === "password" || label.kind === "cookie") return [];
    const value = text.replace(SCHEME, "");
    return label.holds(value) && isRandom(value) ? certainSecret(value, label.kind) : [];
  });
}

/** All that a request says, and the credentials in its fields. */
export function readRequest(
  request: StoredRequest,
  operation?: Operation,
): { said: Said[]; credentials: Secret[] } {
  const layout = operation?.codec?.conversation;
  const { setup: body = request.body, messages = [] } = splitConversation(request.body, layout) ?? {};
  const setup: Said[] = [];
  redactRequest({ ...request, body }, listener(setup, false));
  const said = saidIn(
    messages.map((one) => [one, layout !== undefined && authorOf(one, layout) === "model"]),
  );
  // In a format that is not known, the setup cannot be told from the messages.
  const isSetup = layout !== undefined || !operation || !isAnsweredByModel(operation);
  return { said: setup.concat(said), credentials: isSetup ? credentialsIn(setup, request.text) : [] };
}
