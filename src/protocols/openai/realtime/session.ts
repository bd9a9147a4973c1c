import * as z from "zod";
import { bytesPerMs } from "../../../media/voice.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { asObject, asString, objectsIn } from "../../common/lenient.js";
import { deltasOf } from "../../common/pieces.js";
import { oneOf, refuse, refuseMissing, reject, shapeCheck } from "../../common/validation.js";
import { audioIn, letAnswerBegin } from "../../common/voice.js";
import type { SocketPeer } from "../../socket.js";
import { InputBuffer } from "./input-buffer.js";
import { checkItem, type Entry, Items, withContent } from "./items.js";
import { RealtimeResponse, type ResponseOwner } from "./response.js";
import {
  audioSettings,
  checkSettings,
  detectionOf,
  formatOf,
  newSession,
  type TurnDetection,
  withChanges,
} from "./settings.js";
import { transcriptEvents, transcriptFailure } from "./transcription.js";

const SHORTEST_COMMIT_MS = 100;
const SESSION_SECONDS = 3600;

const checkTruncation = shapeCheck(() =>
  z.object({ item_id: z.string(), content_index: z.int().min(0), audio_end_ms: z.int().min(0) }),
);

/** One connection to the Realtime API. */
export class RealtimeSession implements ResponseOwner {
  readonly items = new Items();
  private readonly buffer = new InputBuffer();
  private readonly responses = new Set<RealtimeResponse>();
  private readonly conversationId: string;
  /** The id that the speech under way will have as an item. */
  private speechId: string | undefined;
  /** Set when the user's turn ended while the model's went on. */
  private isResponseDue = false;

  private readonly handlers: Record<string, (message: JsonObject) => void | Promise<void>> = {
    "session.update": (message) => this.update(message),
    "input_audio_buffer.append": (message) => this.append(message),
    "input_audio_buffer.commit": () => this.commitByHand(),
    "input_audio_buffer.clear": () => this.clear(),
    "conversation.item.create": (message) => this.create(message),
    "conversation.item.truncate": (message) => this.truncate(message),
    "conversation.item.delete": (message) => this.delete(message),
    "conversation.item.retrieve": (message) => this.retrieve(message),
    "response.create": (message) => this.respondTo(message),
    "response.cancel": (message) => this.cancel(message),
  };

  constructor(
    readonly peer: SocketPeer,
    private settings: JsonObject,
  ) {
    this.conversationId = this.newId("conv");
    this.settings = { ...settings, expires_at: Math.floor(Date.now() / 1000) + SESSION_SECONDS };
    this.send("session.created", { session: this.settings });
  }

  /** A message that is refused gets an error, and the session goes on. */
  async receive(message: JsonObject | Refusal): Promise<void> {
    try {
      if (message instanceof Refusal) reject(message.message, undefined, "invalid_json");
      const type = asString(message.type) ?? refuseMissing("type");
      await this.handlers[oneOf(type, Object.keys(this.handlers), "type")]?.(message);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { code = null, param = null } = error.details;
      const event_id = asString(asObject(message).event_id) ?? null;
      this.send("error", {
        error: { type: "invalid_request_error", code, message: error.message, param, event_id },
      });
    }
  }

  send(type: string, fields: JsonObject = {}): void {
    this.peer.send([stringifyExact({ type, event_id: this.newId("event"), ...fields })]);
  }

  ended(response: RealtimeResponse): void {
    this.responses.delete(response);
    if (this.isResponseDue && !this.speaking) this.respond({});
  }

  /** The response that is being added to the conversation. Others may go on beside it. */
  private get speaking(): RealtimeResponse | undefined {
    return [...this.responses].find(({ isOutOfBand }) => !isOutOfBand);
  }

  private newId(prefix: string): string {
    return `${prefix}_${this.peer.newId(prefix).slice(0, 21)}`;
  }

  private update(message: JsonObject): void {
    const { model, ...changes } = checkSettings(message, "session", this.peer.provider);
    const { type, id, expires_at } = this.settings;
    const current =
      changes.type === type ? this.settings : { ...newSession(changes.type, `${id}`, model), expires_at };
    this.settings = withChanges(current, changes);
    this.send("session.updated", { session: this.settings });
  }

  private async append({ audio }: JsonObject): Promise<void> {
    const bytes =
      audioIn(audio ?? refuseMissing("audio")) ??
      refuse("audio", "expected base64-encoded audio bytes", "invalid_value");
    const detection = detectionOf(this.settings);
    for (const { isStart, ms } of this.buffer.append(
      bytes,
      formatOf(audioSettings(this.settings, "input")),
      detection,
    )) {
      if (isStart) this.speechStarted(ms, detection as TurnDetection);
      else await this.speechStopped(ms, detection as TurnDetection);
    }
  }

  private speechStarted(ms: number, { paddingMs, interrupts }: TurnDetection): void {
    this.buffer.take(Math.max(this.buffer.startMs, ms - paddingMs));
    this.speechId = this.newId("item");
    const audio_start_ms = Math.round(this.buffer.startMs);
    this.send("input_audio_buffer.speech_started", { audio_start_ms, item_id: this.speechId });
    if (interrupts) this.speaking?.cancel("turn_detected");
  }

  private async speechStopped(ms: number, { responds }: TurnDetection): Promise<void> {
    this.send("input_audio_buffer.speech_stopped", { audio_end_ms: ms, item_id: this.speechId });
    this.commit(ms);
    if (responds && this.speaking) this.isResponseDue = true;
    else if (responds) this.respond({});
    await letAnswerBegin();
  }

  private commitByHand(): void {
    const ms = this.buffer.endMs - this.buffer.startMs;
    if (Math.round(ms) < SHORTEST_COMMIT_MS) {
      const message = `Error committing input audio buffer: buffer too small. Expected at least ${SHORTEST_COMMIT_MS}ms of audio, but buffer only has ${ms.toFixed(2)}ms of audio.`;
      reject(message, undefined, "input_audio_buffer_commit_empty");
    }
    this.buffer.detector.reset();
    this.commit();
  }

  private commit(untilMs?: number): void {
    const id = this.speechId ?? this.newId("item");
    this.speechId = undefined;
    this.send("input_audio_buffer.committed", { previous_item_id: this.items.lastId, item_id: id });
    const content = [{ type: "input_audio", transcript: null }];
    const entry = this.items.insert({ id, type: "message", status: "completed", role: "user", content });
    const { audio, ms } = this.buffer.take(untilMs);
    this.items.addAudio(entry, audio, ms);
    this.announce(entry);
    this.transcribe(entry);
  }

  private clear(): void {
    this.buffer.take();
    this.buffer.detector.reset();
    this.speechId = undefined;
    this.send("input_audio_buffer.cleared");
  }

  private transcribe(entry: Entry): void {
    const { peer, settings } = this;
    const { transcription } = audioSettings(settings, "input");
    entry.heard = "";
    const input = this.items.input([{ type: "item_reference", id: entry.item.id }]);
    if (settings.type === "transcription") {
      const request = {
        type: settings.type,
        model: asObject(transcription).model ?? "gpt-4o-transcribe",
        input,
      };
      peer.ask(request, {
        events: (events) => peer.send(events.map(({ data }) => data)),
        refused: (_status, { error }) => peer.send([transcriptFailure(error, peer.newId(), request).data]),
      });
      return;
    }
    const transcript = peer.hear(this.requestFor({}), entry.audioMs);
    entry.heard = transcript;
    if (!transcription) return;
    entry.item = withContent(entry.item, (part) => ({ ...part, transcript }));
    peer.send(transcriptEvents(deltasOf(transcript), peer.newId(), { input }).map(({ data }) => data));
  }

  private create(message: JsonObject): void {
    checkItem(message);
    const given = asObject(message.item);
    const spoken = objectsIn(given.content).filter(({ type }) => type === "input_audio");
    const item = { ...given, id: given.id ?? this.newId("item"), status: "completed" };
    const entry = this.items.insert(
      withContent(item, ({ audio, ...part }) => part),
      message.previous_item_id,
    );
    for (const { audio } of spoken) {
      const bytes = audioIn(audio) ?? Buffer.alloc(0);
      this.items.addAudio(
        entry,
        bytes,
        bytes.length / bytesPerMs(formatOf(audioSettings(this.settings, "input"))),
      );
    }
    if (spoken[0])
      entry.heard = asString(spoken[0].transcript) ?? this.peer.hear(this.requestFor({}), entry.audioMs);
    this.announce(entry);
  }

  private announce(entry: Entry): void {
    const fields = { previous_item_id: this.items.idBefore(entry), item: entry.item };
    this.send("conversation.item.added", fields);
    this.send("conversation.item.done", fields);
  }

  private truncate(message: JsonObject): void {
    checkTruncation(message);
    const { item_id, content_index, audio_end_ms } = message;
    this.items.truncate(this.items.require(item_id, "truncate"), audio_end_ms as number);
    this.peer.noteInterruption();
    this.send("conversation.item.truncated", { item_id, content_index, audio_end_ms });
  }

  private delete({ item_id }: JsonObject): void {
    this.items.remove(this.items.require(item_id ?? refuseMissing("item_id"), "delete"));
    this.send("conversation.item.deleted", { item_id });
  }

  private retrieve({ item_id }: JsonObject): void {
    const entry = this.items.require(item_id ?? refuseMissing("item_id"), "retrieve");
    const audio = Buffer.concat(entry.audio).toString("base64");
    const item = withContent(entry.item, (part) =>
      `${part.type}`.endsWith("_audio") ? { ...part, audio } : part,
    );
    this.send("conversation.item.retrieved", { item });
  }

  private requestFor(given: JsonObject): JsonObject {
    const { object, id, expires_at, tracing, ...settings } = withChanges(this.settings, given);
    const conversation = given.conversation === "none" ? "none" : this.conversationId;
    return {
      ...settings,
      conversation,
      previous_item_id: this.items.lastId,
      input: this.items.input(given.input),
    };
  }

  private async respondTo(message: JsonObject): Promise<void> {
    const given = checkSettings(message, "response", this.peer.provider);
    const { speaking } = this;
    if (this.settings.type !== "realtime")
      refuse("type", "a transcription session has no responses", "invalid_value");
    if (speaking && given.conversation !== "none") {
      const text = `Conversation already has an active response in progress: ${speaking.id ?? "not yet begun"}. Wait until the response is finished before creating a new one.`;
      reject(text, undefined, "conversation_already_has_active_response");
    }
    this.respond(given, message.event_id);
    await letAnswerBegin();
  }

  private respond(given: JsonObject, cause?: unknown): void {
    if (given.conversation !== "none") this.isResponseDue = false;
    this.responses.add(new RealtimeResponse(this, this.requestFor(given), cause));
  }

  private cancel({ response_id: id }: JsonObject): void {
    const response = id ? [...this.responses].find((one) => one.id === id) : this.speaking;
    if (!response)
      reject("Cancellation failed: no active response found", undefined, "response_cancel_not_active");
    response.cancel("client_cancelled");
  }
}
