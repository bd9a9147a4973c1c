import type { Answer, MediaFile } from "../../../core/answer.js";
import { mediaTypeOf } from "../../../media/media-type.js";
import type { JsonObject } from "../../../support/json.js";
import type { Checks } from "../../admission.js";
import type { Codec, CodecContext, EncodedEvent } from "../../codec.js";
import { deltaWriter } from "../../common/events.js";
import { FormFile, readForm } from "../../common/form.js";
import { asArray, asString, objectsIn } from "../../common/lenient.js";
import { mediaCodec, userMessage, wholeAnswer } from "../../common/media-codec.js";
import { appendPiece, deltasOf, Pieces, textParts } from "../../common/pieces.js";
import { systemMessages } from "../../common/prompt.js";
import { quotable } from "../../common/shape-wording.js";
import { tokenUsage } from "../../common/usage.js";
import { oneOf, refuseMissing, reject } from "../../common/validation.js";
import type { Action } from "../../protocol.js";
import { logprobsOf } from "../logprobs.js";
import { speakerSegments, subtitles, verboseFields } from "./transcript-forms.js";

const FORMATS = ["json", "text", "srt", "verbose_json", "vtt", "diarized_json"] as const;
const TIMED = ["srt", "verbose_json", "vtt"];
const EXTENSIONS = ["flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm"];
const TOKENS_PER_SECOND = 10;
/** For audio that is given by a link, which is never fetched. */
const LINKED_MS = 5000;

const formatOf = (request: JsonObject): (typeof FORMATS)[number] =>
  oneOf(request.response_format ?? "json", FORMATS, "response_format");
const lengthOf = ({ file }: JsonObject): number => (file instanceof FormFile ? file.durationMs : LINKED_MS);
const isWhisper = ({ model }: JsonObject): boolean => /whisper/i.test(quotable(model));
const piecesIn = ({ choices }: Answer): readonly string[] => choices[0]?.parts[0]?.pieces ?? [];

function validate(request: JsonObject, checks?: Checks): void {
  const { file, model, url, file_url, file_id } = request;
  const isStrict = checks?.provider.providerChecks;
  if (!model) refuseMissing("model");
  const format = formatOf(request);
  if (isStrict && TIMED.includes(format) && /^gpt-.*transcribe/.test(quotable(model))) {
    const message = `response_format '${format}' is not compatible with model '${quotable(model)}'. Use 'json' or 'text' instead.`;
    reject(message, "response_format", "unsupported_value");
  }
  if (!(file instanceof FormFile)) {
    if (isStrict || !(file ?? url ?? file_url ?? file_id)) refuseMissing("file");
    return;
  }
  if (file.size === 0) reject("The audio file is empty.", "file", "invalid_value");
  const extension = file.filename.split(".").at(-1)?.toLowerCase() ?? "";
  if (isStrict && !EXTENSIONS.includes(extension) && !mediaTypeOf(file.bytes)?.startsWith("audio"))
    reject(`Invalid file format. Supported formats: ['${EXTENSIONS.join("', '")}']`, "file", "invalid_value");
}

function languageOf({ language }: JsonObject): string {
  const code = asString(language) ?? "en";
  const name =
    /^[a-z]{2,3}$/.test(code) && code !== "en" && new Intl.DisplayNames("en", { type: "language" }).of(code);
  return name ? name.toLowerCase() : "english";
}

function usageOf({ usage }: Answer, seconds: number, request: JsonObject): JsonObject {
  if (isWhisper(request)) return { type: "duration", seconds: Math.ceil(seconds) };
  const input_token_details = { text_tokens: 0, audio_tokens: usage.input };
  return { type: "tokens", ...tokenUsage(usage), input_token_details };
}

function bodyOf(task: string, answer: Answer, request: JsonObject): JsonObject {
  const text = new Pieces(piecesIn(answer));
  const duration = lengthOf(request) / 1000;
  const usage = task === "transcribe" ? usageOf(answer, duration, request) : undefined;
  const format = formatOf(request);
  if (format === "diarized_json")
    return { task, duration, text, segments: speakerSegments(text.text, duration, request), usage };
  if (format === "verbose_json")
    return {
      task,
      language: languageOf(request),
      duration,
      text,
      ...verboseFields(text.text, duration, request),
      usage,
    };
  const logprobs = asArray(request.include).includes("logprobs")
    ? logprobsOf(text.list, 0).map(({ token, logprob, bytes }) => ({ token, logprob, bytes }))
    : undefined;
  return { text, logprobs, usage };
}

function encodeFile(answer: Answer, { request }: CodecContext): Required<MediaFile> | undefined {
  const format = formatOf(request);
  if (format !== "text" && format !== "srt" && format !== "vtt") return undefined;
  const text = piecesIn(answer).join("");
  const content = format === "text" ? `${text}\n` : subtitles(text, lengthOf(request) / 1000, format);
  return { bytes: Buffer.from(content), mediaType: "text/plain; charset=utf-8" };
}

function* eventsOf({ text, logprobs, segments, usage }: JsonObject): Generator<EncodedEvent> {
  const opening = '{"type":"transcript.text.delta","delta":';
  const delta = deltaWriter(opening, "}");
  const entries = text instanceof Pieces ? asArray(logprobs) : [];
  for (const [index, piece] of deltasOf(text).entries()) {
    const entry = entries[index];
    yield (entry ? deltaWriter(opening, `,"logprobs":[${JSON.stringify(entry)}]}`) : delta)(piece);
  }
  for (const segment of objectsIn(segments))
    if (segment.type) yield { data: JSON.stringify(segment), tokens: 0 };
  yield { data: JSON.stringify({ type: "transcript.text.done", text, logprobs, usage }), tokens: 0 };
}

function add(body: JsonObject, event: JsonObject): unknown {
  const { type, delta, text, logprobs } = event;
  if (typeof delta === "string") appendPiece(body, "text", delta);
  else if (type === "transcript.text.segment") body.segments = [...asArray(body.segments), event];
  else if (type === "transcript.text.done") Object.assign(body, { text: body.text ?? text, logprobs });
  return delta;
}

/** Rules and cassettes know a request by its file's name. Its `prompt` only guides the model, as a system prompt does. */
function codecFor(task: "transcribe" | "translate"): Codec {
  return mediaCodec({
    format: "transcription",
    question: "file",
    validate,
    readPrompt(request) {
      const { file, url, file_url, prompt } = request;
      const label = file instanceof FormFile ? file.filename : asString(file ?? url ?? file_url);
      const ms = lengthOf(request);
      return {
        messages: [
          ...systemMessages(prompt),
          userMessage(label, { attachments: [{ type: "audio", label }] }),
        ],
        addedTokens: Math.ceil((ms * TOKENS_PER_SECOND) / 1000),
        transcribes: { ms },
      };
    },
    bodyOf: (answer, { request }) => bodyOf(task, answer, request),
    partsOf: ({ text }) => (text === undefined ? [] : [textParts("text", text)]),
    encodeFile,
    decodeFile: ({ bytes }) => wholeAnswer([textParts("text", bytes.toString().trimEnd())]),
    stream: { eventsOf, add },
  });
}

export const transcription = codecFor("transcribe");

export const TRANSCRIPTION: Action = {
  method: "POST",
  takesAnyBody: true,
  codec: transcription,
  read(json, _params, request) {
    const fields = readForm(json, request);
    // This model ignores a request for a stream.
    return fields.model === "whisper-1" ? { ...fields, stream: false } : fields;
  },
};

export const TRANSLATION: Action = { ...TRANSCRIPTION, codec: codecFor("translate") };
