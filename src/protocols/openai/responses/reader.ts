import type { Part } from "../../../core/answer.js";
import type { StreamEvent } from "../../../core/framing.js";
import { isObject, type JsonObject } from "../../../support/json.js";
import type { CodecContext, Decoded } from "../../codec.js";
import { asArray, asNumber, asObject, asString, errorMessage } from "../../common/lenient.js";
import { settle } from "../../common/pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "../../common/reader.js";
import { bodyOf, incompleteDetails, inProgress, usageOf } from "./body.js";
import { ItemDraft } from "./draft.js";
import { CALL_KINDS, CLIENT_CALLS, PART_KINDS } from "./parts.js";
import { decodePlain, partsOf } from "./plain.js";
import { readPrompt } from "./prompt.js";
import { EventWriter } from "./writer.js";

const TERMINAL = new Set(["response.completed", "response.incomplete", "response.failed"]);
const STREAMED_ITEMS = new Set(["message", ...CLIENT_CALLS.keys()]);
const ORDERED_EVENT = /^response\.(?:output_|content_part|refusal|reasoning|function_call|custom_tool_call)/;
const OUTPUT_DELTAS = new Set(
  [...PART_KINDS.values(), ...CALL_KINDS.values()].map(({ textEvent }) => `${textEvent}.delta`),
);

function isSame(a: Part, b: Part | undefined): b is Part {
  return a.type === b?.type && a.pieces.join("") === b.pieces.join("");
}

export class ResponsesReader extends BaseReader {
  protected override readonly lacking =
    "response.completed, response.incomplete or response.failed is missing";
  private response: JsonObject | undefined;
  private readonly drafts = new Map<number, ItemDraft>();
  private nextSequence = 0;
  private errorCode: unknown;

  constructor(context: CodecContext) {
    super(context, readPrompt);
  }

  decoded(): Decoded {
    const decoded = decodePlain(this.response || this.drafts.size > 0 ? this.body() : {});
    // The closing events have the last word on the text, but only the deltas tell how it was cut up.
    const streamed = [...this.drafts.values()].flatMap(({ item }) => partsOf(item));
    const choices = decoded.choices.map(({ parts, ...ending }) => ({
      parts: parts.map((part, index) => {
        const twin = streamed[index];
        return isSame(part, twin) ? { ...part, pieces: twin.pieces } : part;
      }),
      ...ending,
    }));
    return { ...decoded, choices, error: this.error };
  }

  toPlain(): JsonObject {
    const isFailing = this.error !== undefined && !this.hasEnded;
    return settle(isFailing ? this.failed(this.errorCode, this.error) : this.body());
  }

  protected read(event: JsonObject): void {
    const type = asString(event.type) ?? "";
    this.readSequence(asNumber(event.sequence_number));
    if (type === "error" || (!type && event.error)) {
      this.error = errorMessage(event.error ?? event);
      this.errorCode = asObject(event.error ?? event).code;
      return;
    }
    if (!type.startsWith("response.") || (this.isAside(event) && !TERMINAL.has(type))) return;
    if (!this.response && type !== "response.created" && type !== "response.failed") {
      this.flag("events out of order: the first is not response.created");
    }
    if (isObject(event.response)) this.response = event.response;
    else if (typeof event.output_index === "number") this.readItemEvent(type, event.output_index, event);
    if (OUTPUT_DELTAS.has(type)) this.count(event.delta, type.startsWith("response.reasoning"));
    if (TERMINAL.has(type)) this.readTerminal(type);
  }

  protected override isAside({ type, response, output_index, delta }: JsonObject): boolean {
    return typeof type === "string" && type !== "error" && (response ?? output_index ?? delta) === undefined;
  }

  protected failureEvents({ message, errorType = "server_error", code = errorType }: Failure): StreamEvent[] {
    const writer = new EventWriter(this.nextSequence);
    const { responsesFailure: style, responsesErrorShape: shape } = this.context.dialect;
    const details = { code, message, param: null };
    const fields = {
      ...(shape !== "nested" && details),
      ...(shape !== "flat" && { error: { type: errorType, ...details } }),
    };
    const events = style === "failed" ? [] : [writer.event("error", fields)];
    return style === "error" ? events : [...events, writer.terminal(this.failed(code, message))];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const writer = new EventWriter(this.nextSequence);
    const body = this.body();
    return [
      ...(this.response ? [] : writer.opening(body)),
      ...[...this.drafts.values()].flatMap((draft) => draft.closingEvents(writer)),
      writer.terminal({
        ...body,
        status: "incomplete",
        incomplete_details: incompleteDetails(finish),
        usage: usageOf(this.estimatedUsage()),
      }),
    ];
  }

  private readSequence(sequence: number | undefined): void {
    if (sequence !== undefined && sequence < this.nextSequence) {
      this.flag("events out of order: a sequence_number does not rise");
    }
    this.nextSequence = Math.max(this.nextSequence, (sequence ?? this.nextSequence) + 1);
  }

  private readItemEvent(type: string, index: number, event: JsonObject): void {
    const draft = this.drafts.get(index);
    if (!draft && type === "response.output_item.added") {
      this.drafts.set(index, new ItemDraft(index, { ...asObject(event.item) }));
    } else if (draft && !draft.final && type === "response.output_item.done") {
      draft.final = asObject(event.item);
    } else if (type === "response.output_item.added" || !draft?.add(type, event)) {
      // The progress events of hosted tools keep no order that we know of.
      if (ORDERED_EVENT.test(type))
        this.flag("events out of order: an event for an item or part that is not open");
    }
  }

  private readTerminal(type: string): void {
    this.hasEnded = true;
    if (type === "response.failed") this.error ??= errorMessage(this.response?.error ?? {});
    // OpenAI can leave a hosted tool's item, such as an MCP call, open to the end.
    const isOpen = ({ final, item }: ItemDraft): boolean => !final && STREAMED_ITEMS.has(item.type);
    if (type === "response.completed" && [...this.drafts.values()].some(isOpen)) {
      this.flag("events out of order: response.completed while an item is open");
    }
  }

  private failed(code: unknown, message: unknown): JsonObject {
    return { ...this.body(), status: "failed", error: { code: code ?? "server_error", message } };
  }

  private body(): JsonObject {
    const response = this.response ?? inProgress(bodyOf(this.blankAnswer(), this.context));
    if (this.hasEnded && asArray(response.output).length > 0) return response;
    return { ...response, output: [...this.drafts.values()].map((draft) => draft.current()) };
  }
}
