import type { StreamEvent } from "../../../core/framing.js";
import { bytesPerMs } from "../../../media/voice.js";
import type { JsonObject } from "../../../support/json.js";
import { errorMessage } from "../../common/lenient.js";
import { parseAround } from "../../common/voice.js";
import type { OpenAnswer, ResponseListener, SocketPeer } from "../../socket.js";
import { AUDIO_OPENING, VOICE, withoutWords } from "./encode.js";
import { LiveReader } from "./reader.js";

/** What a turn needs of its session. */
export interface TurnOwner {
  readonly peer: SocketPeer;
  send(messages: readonly string[]): void;
  fail(status: number, message: string): void;
  /** `content` is as much of the turn as the client was sent. */
  generated(content: JsonObject): void;
  completed(): void;
}

/** One answer of the model, until the client can have played it. */
export class LiveTurn implements ResponseListener {
  private readonly reader: LiveReader;
  private readonly asked: OpenAnswer;
  private audioBytes = 0;
  private firstAudioAt: number | undefined;
  private stopWaiting: (() => void) | undefined;

  constructor(
    private readonly owner: TurnOwner,
    private readonly request: JsonObject,
  ) {
    this.reader = new LiveReader({ dialect: owner.peer.storage.dialect, request });
    this.asked = owner.peer.ask(request, this);
  }

  cancel(): void {
    this.stopWaiting?.();
    if (this.reader.end) return;
    this.asked.cancel();
    this.owner.generated(this.reader.toPlain());
  }

  events(events: readonly StreamEvent[]): void {
    const { owner, reader } = this;
    const due: string[] = [];
    for (const { data } of events) {
      const { event: message, base64 } = parseAround(data, AUDIO_OPENING);
      this.audioBytes += Buffer.byteLength(base64, "base64");
      const wasOver = reader.end !== undefined;
      reader.take(message);
      if (base64) this.firstAudioAt ??= owner.peer.storage.clock.now();
      if (wasOver || !reader.end) {
        due.push(base64 && !this.request.outputAudioTranscription ? withoutWords(data) : data);
        continue;
      }
      owner.send(due.splice(0));
      if (message.error) {
        this.refused(500, message);
        return;
      }
      owner.generated(reader.toPlain());
      if (message.toolCall) due.push(data);
      else this.completeWith(data);
    }
    owner.send(due);
  }

  refused(status: number, { error }: JsonObject): void {
    this.owner.fail(status, errorMessage(error) ?? "Internal error encountered.");
  }

  /** The real one takes the client to be playing the audio, and can be interrupted until that is over. */
  private completeWith(message: string): void {
    const { clock, speed } = this.owner.peer.storage;
    const complete = (): void => {
      this.owner.send([message]);
      this.owner.completed();
    };
    const playedAt = (this.firstAudioAt ?? 0) + this.audioBytes / bytesPerMs(VOICE) / speed;
    if (playedAt > clock.now()) this.stopWaiting = clock.at(playedAt, complete);
    else complete();
  }
}
