import { readGoDuration } from "../../../core/clock.js";
import type { StreamEvent } from "../../../core/framing.js";
import { bytesPerMs } from "../../../media/voice.js";
import type { JsonObject } from "../../../support/json.js";
import { asObject, asString, parseObject } from "../../common/lenient.js";
import type { OpenAnswer, ResponseListener, SocketPeer } from "../../socket.js";
import type { Items } from "./items.js";
import { RealtimeReader } from "./reader.js";
import { audioSettings, formatOf } from "./settings.js";
import type { StatusDetails } from "./writer.js";

/** What a response needs of its session. */
export interface ResponseOwner {
  readonly peer: SocketPeer;
  readonly items: Items;
  send(type: string, fields: JsonObject): void;
  ended(response: RealtimeResponse): void;
}

/** What HTTP would say in headers. */
function rateLimitsIn(headers: Readonly<Record<string, string>>): JsonObject[] {
  return ["requests", "tokens"].flatMap((name) => {
    const [limit, remaining, reset = ""] = ["limit", "remaining", "reset"].map(
      (fact) => headers[`x-ratelimit-${fact}-${name}`],
    );
    const seconds = readGoDuration(reset) / 1000;
    return limit ? { name, limit: Number(limit), remaining: Number(remaining), reset_seconds: seconds } : [];
  });
}

/** One of the model's turns, while it lasts. It puts what the client has been sent into the conversation. */
export class RealtimeResponse implements ResponseListener {
  id: string | undefined;
  private readonly reader: RealtimeReader;
  private readonly asked: OpenAnswer;
  private rateLimits: JsonObject[] = [];
  private isOver = false;

  constructor(
    private readonly owner: ResponseOwner,
    private readonly request: JsonObject,
    /** The `event_id` of the client's message that asked for it. */
    private readonly cause: unknown,
  ) {
    this.reader = new RealtimeReader({ dialect: owner.peer.storage.dialect, request });
    this.asked = owner.peer.ask(request, this);
    void this.asked.ended.then(() => this.end());
  }

  get isOutOfBand(): boolean {
    return this.request.conversation === "none";
  }

  cancel(reason: "client_cancelled" | "turn_detected"): void {
    this.owner.peer.noteInterruption();
    this.asked.cancel();
    this.endWith({ type: "cancelled", reason });
  }

  opened(headers: Readonly<Record<string, string>>): void {
    this.rateLimits = rateLimitsIn(headers);
  }

  events(events: readonly StreamEvent[]): void {
    this.owner.peer.send(events.map(({ data }) => data));
    for (const { data } of events) this.note(parseObject(data) ?? {});
  }

  /** A request that was wrong makes no response. One that could not be served makes a failed one. */
  refused(status: number, body: JsonObject): void {
    const error = asObject(body.error);
    if (status === 429 || status >= 500) this.endWith({ type: "failed", error });
    else this.owner.send("error", { error: { ...error, event_id: this.cause ?? null } });
    this.end();
  }

  private endWith(outcome: StatusDetails): void {
    this.events(this.reader.endWith(outcome, this.owner.peer.newId()));
  }

  private note(event: JsonObject): void {
    const { items } = this.owner;
    const item = asObject(event.item);
    this.reader.take(event);
    if (event.type === "response.created") this.id = asString(asObject(event.response).id);
    else if (event.type === "response.done") this.end();
    else if (event.type === "conversation.item.added") {
      const known = items.find(item.id);
      if (known) items.remove(known);
      items.insert(item);
    } else if (event.type === "conversation.item.done") {
      const entry = items.find(item.id);
      if (entry && !entry.isTruncated) entry.item = item;
    } else if (event.type === "response.output_audio.delta") {
      const [entry, audio] = [items.find(event.item_id), Buffer.from(asString(event.delta) ?? "", "base64")];
      const ms = audio.length / bytesPerMs(formatOf(audioSettings(this.request, "output")));
      if (entry && !entry.isTruncated) items.addAudio(entry, audio, ms);
    }
  }

  private end(): void {
    if (this.isOver) return;
    this.isOver = true;
    if (this.rateLimits.length > 0) this.owner.send("rate_limits.updated", { rate_limits: this.rateLimits });
    this.owner.ended(this);
  }
}
