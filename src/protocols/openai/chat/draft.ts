import type { JsonObject } from "../../../support/json.js";
import { asNumber, asObject, asString, emptyRecord, objectsIn } from "../../common/lenient.js";
import { piecesOf } from "../../common/pieces.js";
import type { ChoiceDraft, CountPiece } from "../chunks/format.js";
import { mergeDelta } from "../chunks/merge.js";
import { joinedAudio } from "./media.js";
import { flattenContent } from "./plain.js";

/** Assembles one choice of a Chat stream. */
export class ChatDraft implements ChoiceDraft {
  private readonly fields = emptyRecord();
  private readonly message = emptyRecord();
  private readonly calls: JsonObject[] = [];
  private readonly callsByKey = new Map<number | string, JsonObject>();

  constructor(private readonly index: number) {}

  add(choice: JsonObject, count: CountPiece): void {
    // Perplexity repeats the whole message so far beside each delta.
    const { index, delta, message, ...fields } = choice;
    const { tool_calls, ...texts } = flattenContent(asObject(delta));
    mergeDelta(this.fields, fields);
    mergeDelta(this.message, texts);
    count(texts.reasoning_content || texts.reasoning, "reasoning");
    count(texts.content, "text");
    count(asObject(texts.audio).transcript, "audio");
    count(texts.refusal, "refusal");
    for (const { index: position, ...fragment } of objectsIn(tool_calls)) {
      mergeDelta(this.callFor(asNumber(position), asString(fragment.id)), fragment);
      count(asObject(fragment.function).arguments ?? asObject(fragment.custom).input, "tool");
    }
  }

  plain(): JsonObject {
    const message: JsonObject = { role: "assistant", content: null, refusal: null, ...this.message };
    if (message.audio) message.audio = joinedAudio(asObject(message.audio));
    if (this.calls.length > 0) {
      message.tool_calls = this.calls.map((call) => ({ id: call.id, type: "function", ...call }));
      if (piecesOf(message.content).length === 0) message.content = null;
    }
    return { index: this.index, message, logprobs: null, finish_reason: null, ...this.fields };
  }

  /** Fragments are grouped by index. Some gateways leave it out: then by id, or with the latest call. */
  private callFor(index: number | undefined, id: string | undefined): JsonObject {
    const key = index ?? (id || undefined);
    let call = key === undefined ? this.calls.at(-1) : this.callsByKey.get(key);
    if (!call) {
      call = emptyRecord();
      this.calls.push(call);
      if (key !== undefined) this.callsByKey.set(key, call);
    }
    if (id) this.callsByKey.set(id, call);
    return call;
  }
}
