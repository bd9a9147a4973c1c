import type { Reply } from "../../../core/reply.js";
import type { JsonObject } from "../../../support/json.js";
import { asString, objectsIn } from "../../common/lenient.js";
import type { Job } from "../../common/stored/job.js";
import { KeptReply } from "../../common/stored/kept-reply.js";
import { responsesCodec } from "../responses/index.js";
import { listedItems } from "./items.js";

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
    const body = this.kept.plainBody(responsesCodec);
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
}
