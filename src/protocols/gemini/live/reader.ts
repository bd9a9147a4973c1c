import type { Finish, Part } from "../../../core/answer.js";
import type { StreamEvent } from "../../../core/framing.js";
import type { Prompt } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import type { CodecContext, Decoded } from "../../codec.js";
import { asArray, asNumber, asObject, asString, errorMessage } from "../../common/lenient.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import type { Service } from "../body.js";
import { fieldsOf, listOf } from "../fields.js";
import { readPrompt } from "../prompt.js";
import { errorBody } from "../style.js";
import { turnEnd } from "./encode.js";

export function isSpoken({ generationConfig }: JsonObject): boolean {
  return !asArray(fieldsOf(generationConfig).responseModalities).some((name) => /^text$/i.test(`${name}`));
}

/** A request is the session's setup, with the conversation as its `contents`. */
export function readLivePrompt(request: JsonObject): Prompt {
  return { ...readPrompt(request), choices: 1, outputs: isSpoken(request) ? ["audio"] : undefined };
}

/** Follows one turn of the model, up to its end or its tool calls. */
export class LiveReader extends BaseReader {
  protected override readonly lacking = "neither turnComplete nor a toolCall came";
  private readonly parts: (Part & { pieces: string[] })[] = [];
  private finish: Finish | undefined;
  private finishReason: string | undefined;
  private usage: Decoded["usage"];

  constructor(
    context: CodecContext,
    private readonly service: Service = "gemini",
  ) {
    super(context, readLivePrompt);
  }

  decoded(): Decoded {
    const { parts, finish, finishReason, usage, error } = this;
    return {
      model: asString(this.context.request.model),
      choices: [{ parts, finish, finishReason }],
      usage,
      error,
    };
  }

  /** The turn as a content of the conversation, with speech as its words. */
  toPlain(): JsonObject {
    const parts = this.parts.flatMap((part): JsonObject | [] => {
      const text = part.pieces.join("");
      if (part.type === "tool")
        return { functionCall: { id: part.id, name: part.name, args: JSON.parse(text) } };
      return part.type === "reasoning" || !text ? [] : { text };
    });
    return { role: "model", parts };
  }

  protected read({ serverContent, toolCall, usageMetadata, error }: JsonObject): void {
    const { modelTurn, outputTranscription, turnComplete, turnCompleteReason } = asObject(serverContent);
    this.error ??= errorMessage(error);
    for (const { text, thought, inlineData } of listOf(asObject(modelTurn).parts)) {
      if (inlineData) this.add("audio", "");
      else this.add(thought ? "reasoning" : "text", asString(text) ?? "");
    }
    if (outputTranscription) this.add("audio", asString(asObject(outputTranscription).text) ?? "");
    for (const { id, name, args = {} } of listOf(asObject(toolCall).functionCalls)) {
      const pieces = [stringifyExact(args)];
      this.parts.push({ type: "tool", id: asString(id) ?? "", name: asString(name) ?? "", pieces });
      this.count(pieces[0]);
      this.finish = "tool_calls";
    }
    if (usageMetadata) {
      const { promptTokenCount, totalTokenCount, thoughtsTokenCount } = asObject(usageMetadata);
      const [input = 0, total = 0, reasoning = 0] = [
        promptTokenCount,
        totalTokenCount,
        thoughtsTokenCount,
      ].map(asNumber);
      this.usage = { input, output: total - input, reasoning };
    }
    if (turnComplete) {
      this.finishReason = asString(turnCompleteReason);
      this.finish = /SAFETY|PROHIBITED|BLOCKLIST/.test(this.finishReason ?? "") ? "content_filter" : "stop";
    }
    this.hasEnded = this.finish !== undefined;
  }

  /** The Live API has no message for an error. The session closes the connection in this one's place. */
  protected failureEvents({ message, errorType }: Failure): StreamEvent[] {
    return [{ data: JSON.stringify(errorBody(500, message, errorType)) }];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    return turnEnd(finish, this.estimatedUsage(), isSpoken(this.context.request), this.service);
  }

  private add(type: "text" | "reasoning" | "audio", piece: string): void {
    if (this.parts.at(-1)?.type !== type) this.parts.push({ type, pieces: [] });
    if (piece) this.parts.at(-1)?.pieces.push(piece);
    this.count(piece, type === "reasoning");
  }
}
