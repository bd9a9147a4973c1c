import { type Detection, SpeechDetector } from "../../../media/speech-detector.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { RecentMap } from "../../../support/recent-map.js";
import { checkFields, checkModel } from "../../admission.js";
import { asArray, asNumber, asObject, asString } from "../../common/lenient.js";
import { reject } from "../../common/validation.js";
import { audioIn, letAnswerBegin } from "../../common/voice.js";
import type { SocketPeer } from "../../socket.js";
import type { Service } from "../body.js";
import { fieldsOf, listOf, numberOf } from "../fields.js";
import { validate, validateWithSchemas } from "../request.js";
import { geminiStyle } from "../style.js";
import { setupUnder } from "./tokens.js";
import { LiveTurn, type TurnOwner } from "./turn.js";

const MESSAGES = ["setup", "clientContent", "realtimeInput", "toolResponse"];
const USUAL_RATE = 16_000;
const HANDLES_KEPT = 1000;
export const SPEECH = { inlineData: { mimeType: "audio/pcm" } };

/** The conversations that a later connection can take up. */
class Handles {
  readonly known = new RecentMap<string, readonly JsonObject[]>(HANDLES_KEPT);
}

/** The request that a setup makes, with no conversation yet. */
export function requestIn(message: JsonObject): JsonObject {
  const { model, systemInstruction, tools, generationConfig, outputAudioTranscription } = fieldsOf(
    fieldsOf(message).setup,
  );
  return {
    model: asString(model)?.split("/").at(-1),
    systemInstruction,
    tools,
    generationConfig,
    outputAudioTranscription,
  };
}

function detectionIn({ realtimeInputConfig }: JsonObject): Detection | undefined {
  const given = fieldsOf(fieldsOf(realtimeInputConfig).automaticActivityDetection);
  if (given.disabled) return undefined;
  return {
    threshold: given.startOfSpeechSensitivity === "START_SENSITIVITY_LOW" ? 0.625 : 0.5,
    speechMs: asNumber(numberOf(given.prefixPaddingMs)) ?? 30,
    silenceMs: asNumber(numberOf(given.silenceDurationMs)) ?? 500,
  };
}

/** One connection to the Live API. */
export class LiveSession implements TurnOwner {
  private setup: JsonObject | undefined;
  private contents: JsonObject[] = [];
  private readonly detector = new SpeechDetector();
  /** What the user has sent in real time since their last turn. */
  private readonly activity = new Map<"audio" | "image" | "text", JsonObject>();
  private activeSince = 0;
  private isActive = false;
  /** It lasts while its calls wait for their results. */
  private turn: LiveTurn | undefined;
  private awaited: JsonObject[] = [];
  /** The user's turns that ended while the model's went on. */
  private readonly waiting: JsonObject[] = [];

  constructor(
    readonly peer: SocketPeer,
    private readonly service: Service,
  ) {
    peer.onClose(() => this.turn?.cancel());
  }

  /** A message that is refused ends the session. */
  async receive(given: JsonObject | Refusal): Promise<void> {
    try {
      if (given instanceof Refusal) reject(`Invalid JSON payload received. ${given.message}`);
      const message = fieldsOf(given);
      checkFields(
        { provider: { ...this.peer.provider, anyField: false }, style: geminiStyle },
        message,
        MESSAGES,
      );
      if (!this.setup === !message.setup) reject("The first message, and no other, must be a setup.");
      if (message.setup) this.begin(fieldsOf(message.setup));
      else if (message.clientContent) await this.addContent(fieldsOf(message.clientContent));
      else if (message.toolResponse)
        await this.addResults(listOf(fieldsOf(message.toolResponse).functionResponses));
      else await this.addInput(fieldsOf(message.realtimeInput));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.fail(error.status, error.message);
    }
  }

  /** Google sends its JSON as binary messages. */
  send(messages: readonly string[]): void {
    this.peer.send(messages, "binary");
  }

  fail(status: number, message: string): void {
    const code = status === 400 ? 1007 : status === 429 || status >= 500 ? 1011 : 1008;
    this.peer.close(code, message);
  }

  generated(content: JsonObject): void {
    const parts = listOf(content.parts);
    if (parts.length > 0) this.contents.push(content);
    this.awaited = parts.flatMap(({ functionCall }) => (functionCall ? [asObject(functionCall)] : []));
  }

  completed(): void {
    this.turn = undefined;
    this.offerHandle();
    if (this.waiting.length === 0) return;
    this.contents.push(...this.waiting.splice(0));
    void this.respond();
  }

  private say(message: JsonObject): void {
    this.send([stringifyExact(message)]);
  }

  private begin(given: JsonObject): void {
    const { provider, storage, apiKey } = this.peer;
    const setup = setupUnder(apiKey, given, storage);
    const { outputAudioTranscription, ...request } = requestIn({ setup });
    checkModel(
      { provider, style: geminiStyle },
      asString(request.model) ?? reject("The setup must name a model."),
    );
    const check = this.service === "gemini" ? validateWithSchemas : validate;
    check({ ...request, contents: [{ parts: [SPEECH] }] }, { provider, headers: {} });
    if (asArray(fieldsOf(setup.generationConfig).responseModalities).length > 1)
      reject("At most one response modality can be specified in the setup request.");
    const handle = asString(fieldsOf(setup.sessionResumption).handle);
    if (handle)
      this.contents = [...(storage.resource(Handles).known.get(handle) ?? reject("Invalid session handle."))];
    this.setup = setup;
    this.say({ setupComplete: this.service === "vertex" ? { sessionId: this.peer.newId() } : {} });
    this.offerHandle();
  }

  private offerHandle(): void {
    if (!this.setup?.sessionResumption) return;
    const newHandle = this.peer.newId();
    this.peer.storage.resource(Handles).known.set(newHandle, [...this.contents]);
    this.say({ sessionResumptionUpdate: { newHandle, resumable: true } });
  }

  private async addContent({ turns, turnComplete }: JsonObject): Promise<void> {
    this.interrupt();
    for (const content of listOf(turns)) this.contents.push(content);
    if (turnComplete) await this.respond();
  }

  /** The result of a call that was cancelled, or never made, is passed over. */
  private async addResults(results: readonly JsonObject[]): Promise<void> {
    const parts = results.flatMap((functionResponse) => {
      const { id, name } = functionResponse;
      const index = this.awaited.findIndex((call) => (id ? call.id === id : call.name === name));
      return index < 0
        ? []
        : { functionResponse: { ...this.awaited.splice(index, 1)[0], args: undefined, ...functionResponse } };
    });
    if (parts.length === 0) return;
    this.contents.push({ role: "user", parts });
    if (this.awaited.length > 0) return;
    if (results.some(({ scheduling }) => scheduling !== "SILENT")) return this.respond();
    this.say({ serverContent: { turnComplete: true } });
    this.completed();
  }

  private async addInput(input: JsonObject): Promise<void> {
    const { activityStart, activityEnd, audioStreamEnd, text } = input;
    const detection = detectionIn(this.setup as JsonObject);
    if (detection && (activityStart || activityEnd))
      reject("Explicit activity control is not supported when automatic activity detection is enabled.");
    if (activityStart) this.startActivity();
    for (const { mimeType, data } of [input.mediaChunks, input.audio, input.video].flatMap(listOf)) {
      const type = asString(mimeType) ?? "";
      if (type.startsWith("audio/")) await this.addAudio(data, type, detection);
      else this.activity.set("image", { inlineData: { mimeType } });
    }
    if (asString(text)) {
      const isWholeTurn = !this.isActive;
      if (isWholeTurn) this.startActivity();
      this.activity.set("text", { text: `${this.activity.get("text")?.text ?? ""}${text}` });
      if (isWholeTurn) await this.endActivity();
    }
    if (this.isActive && (activityEnd || (audioStreamEnd && detection))) {
      this.detector.reset();
      await this.endActivity();
    }
  }

  private async addAudio(data: unknown, type: string, detection: Detection | undefined): Promise<void> {
    if (!/^audio\/(?:pcm|l16)\b/i.test(type))
      reject(`Unsupported audio type '${type}'. Send 16-bit samples as audio/pcm.`);
    const bytes =
      audioIn(data ?? "") ??
      reject("Invalid value at 'realtime_input.audio.data' (TYPE_BYTES), Base64 decoding failed.");
    const rate = Number(/rate=(\d+)/.exec(type)?.[1]) || USUAL_RATE;
    if (this.isActive) this.activity.set("audio", SPEECH);
    for (const { isStart, ms } of this.detector.push(bytes, { rate }, detection)) {
      if (isStart) {
        this.startActivity(ms);
        this.activity.set("audio", SPEECH);
      } else await this.endActivity(ms);
    }
  }

  private startActivity(ms = this.detector.ms): void {
    this.activeSince = ms;
    this.isActive = true;
    if (fieldsOf(this.setup?.realtimeInputConfig).activityHandling !== "NO_INTERRUPTION") this.interrupt();
  }

  private async endActivity(ms = this.detector.ms): Promise<void> {
    const parts = [...this.activity.values()];
    if (this.activity.has("audio")) {
      const text = this.peer.hear(this.requestWith({ role: "user", parts }), ms - this.activeSince);
      parts.push({ text });
      if (this.setup?.inputAudioTranscription) this.say({ serverContent: { inputTranscription: { text } } });
    }
    this.activity.clear();
    this.isActive = false;
    (this.turn ? this.waiting : this.contents).push({ role: "user", parts });
    if (!this.turn) await this.respond();
  }

  /** Only what the client has been sent stays in the conversation, and no call that it has yet to answer. */
  private interrupt(): void {
    if (!this.turn) return;
    this.peer.noteInterruption();
    this.turn.cancel();
    this.turn = undefined;
    const ids = this.awaited.splice(0).map(({ id }) => id);
    if (ids.length > 0) {
      this.say({ toolCallCancellation: { ids } });
      const isKept = ({ functionCall }: JsonObject): boolean => !ids.includes(asObject(functionCall).id);
      this.contents = this.contents.flatMap((content) => {
        const parts = listOf(content.parts).filter(isKept);
        return parts.length > 0 ? { ...content, parts } : [];
      });
    }
    this.say({ serverContent: { interrupted: true } });
    this.say({ serverContent: { turnComplete: true } });
    this.contents.push(...this.waiting.splice(0));
  }

  private requestWith(...more: JsonObject[]): JsonObject {
    return { ...requestIn({ setup: this.setup }), contents: [...this.contents, ...more] };
  }

  private async respond(): Promise<void> {
    this.turn = new LiveTurn(this, this.requestWith());
    await letAnswerBegin();
  }
}
