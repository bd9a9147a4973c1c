import type { Prompt } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { withContent } from "./items.js";
import { readPrompt } from "./prompt.js";

const ITEM_EVENT = /^(?:conversation\.item\.(?:added|created|done)|response\.output_item\.done)$/;

const kindOf = ({ type, role, content }: JsonObject): string =>
  `${type} ${role} ${objectsIn(content)[0]?.type}`;

/** All that was said in a session, also what was later truncated or deleted. It reads the beta's events too. */
export function readSession(messages: readonly JsonObject[]): Prompt {
  const settings: JsonObject = {};
  const input: JsonObject[] = [];
  const places = new Map<unknown, number>();
  /** The places of the client's items that have no id until the server gives them one. */
  const unnamed: number[] = [];
  const put = (item: JsonObject): void => {
    const echoed = places.has(item.id)
      ? -1
      : unnamed.findIndex((place) => kindOf(input[place] ?? {}) === kindOf(item));
    const place =
      places.get(item.id) ?? (echoed < 0 ? input.length : (unnamed.splice(echoed, 1)[0] as number));
    places.set(item.id, place);
    input[place] = item;
  };
  const heard = new Map<unknown, unknown>();
  for (const json of messages) {
    const { type, session, response } = json;
    const item = asObject(json.item);
    if (session) Object.assign(settings, asObject(session));
    else if (type === "conversation.item.create" && !item.id) unnamed.push(input.push(item) - 1);
    else if (type === "conversation.item.create" || ITEM_EVENT.test(`${type}`)) put(item);
    else if (type === "response.done") objectsIn(asObject(response).output).forEach(put);
    else if (type === "conversation.item.input_audio_transcription.completed")
      heard.set(json.item_id, json.transcript);
  }
  const withWords = (item: JsonObject): JsonObject =>
    heard.has(item.id) ? withContent(item, (part) => ({ ...part, transcript: heard.get(item.id) })) : item;
  return readPrompt({ ...settings, input: input.map(withWords) });
}
