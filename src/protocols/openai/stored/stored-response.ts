import { bytesOf, type Frame, joinFrames } from "../../../core/frame.js";
import type { JsonObject } from "../../../core/json.js";
import { decodeText } from "../../../core/json-text.js";
import type { Reply } from "../../../core/reply.js";
import { asString, objectsIn, parseObject } from "../../common/lenient.js";
import type { Job } from "../../common/stored/job.js";
import { STANDARD_DIALECT } from "../../dialect.js";
import { responsesCodec } from "../responses/index.js";
import { listedItems } from "./items.js";
import { KeptReply } from "./kept-reply.js";

/** The items of a conversation so far. */
export interface History {
  readonly items: readonly JsonObject[];
  /** False if it began with something that was never seen here. */
  readonly isWhole: boolean;
}

/** One response. It is read only when asked for, since most never are. */
export class StoredResponse {
  readonly kept: KeptReply;
  /** Set if it runs in the background. */
  job: Job | undefined;
  bytes = 0;
  private knownBody: JsonObject | undefined;
  private knownInput: JsonObject[] | undefined;

  constructor(
    private readonly earlier: History,
    private readonly input: readonly JsonObject[],
    reply: Reply,
    onBytes: (response: StoredResponse, bytes: number) => void,
  ) {
    this.kept = new KeptReply(reply, (bytes) => onBytes(this, bytes));
  }

  /** As a plain request would have got it. */
  get body(): JsonObject {
    if (this.knownBody) return this.knownBody;
    const body = this.read(this.kept.frames());
    if (this.kept.isWhole) this.knownBody = body;
    return body;
  }

  get id(): string {
    return asString(this.body.id) ?? "";
  }

  /** All that the model was given. */
  get inputItems(): JsonObject[] {
    return [...this.earlier.items, ...this.ownInput];
  }

  /** What this turn added. */
  get ownItems(): JsonObject[] {
    return [...this.ownInput, ...(this.job?.isCancelled ? [] : objectsIn(this.body.output))];
  }

  get history(): History {
    return { items: [...this.earlier.items, ...this.ownItems], isWhole: this.earlier.isWhole };
  }

  private get ownInput(): JsonObject[] {
    this.knownInput ??= listedItems(this.input, this.id);
    return this.knownInput;
  }

  private read(frames: readonly Frame[]): JsonObject {
    const { framing } = this.kept.reply;
    if (!framing) return parseObject(decodeText(joinFrames(frames))) ?? {};
    const reader = responsesCodec.reader({ dialect: STANDARD_DIALECT, request: {} });
    for (const frame of frames) for (const event of framing.decode(bytesOf(frame))) reader.push(event);
    return reader.toPlain();
  }
}
