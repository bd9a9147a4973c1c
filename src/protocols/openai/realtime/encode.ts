import type { Answer, AudioPart, Part, TextPart, ToolPart } from "../../../core/answer.js";
import { bytesPerMs, voicePieces } from "../../../media/voice.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { deltaWriter, fieldsJson } from "../../common/events.js";
import { asArray, asNumber } from "../../common/lenient.js";
import { MS_PER_TOKEN } from "./prompt.js";
import { audioSettings, formatOf } from "./settings.js";
import { outcomeOf, ResponseWriter, usageOf } from "./writer.js";

type Said = TextPart | AudioPart | ToolPart;

/** A refusal is said like any other answer. */
function saidIn(parts: readonly Part[], isSpoken: boolean): Said[] {
  return parts.flatMap((part): Said | [] => {
    if (part.type === "tool" || part.type === "audio") return part;
    if (part.type !== "text" && part.type !== "refusal") return [];
    return { type: isSpoken ? "audio" : "text", pieces: part.pieces };
  });
}

function itemOf(part: Said, id: string, status: string): JsonObject {
  const text = part.pieces.join("");
  if (part.type === "tool")
    return { id, type: "function_call", status, name: part.name, call_id: part.id, arguments: text };
  const content =
    part.type === "audio" ? { type: "output_audio", transcript: text } : { type: "output_text", text };
  return { id, type: "message", status, role: "assistant", content: [content] };
}

export function* encodeStream(
  { id, choices, usage }: Answer,
  { request }: CodecContext,
): Generator<EncodedEvent> {
  const writer = new ResponseWriter(`resp_${id.slice(0, 21)}`, request);
  const { parts = [], finish = "stop" } = choices[0] ?? {};
  const outcome = outcomeOf(finish);
  const said = saidIn(parts, asArray(request.output_modalities).includes("audio"));
  const output = said.map((part, index) => {
    const status = outcome && index === said.length - 1 ? "incomplete" : "completed";
    return itemOf(part, `item_${id.slice(-19)}${index.toString(36).padStart(2, "0")}`, status);
  });
  const voice = audioSettings(request, "output");
  const format = formatOf(voice);
  let audioBytes = 0;

  yield writer.created();
  for (const [index, part] of said.entries()) {
    yield* writer.opening(output, index);
    const place = `${fieldsJson(writer.placeOf(output[index] as JsonObject, index))},"delta":`;
    const delta = deltaWriter(place, "}");
    if (part.type === "audio") {
      for (const { words, audio } of voicePieces(part, format, asNumber(voice.speed))) {
        if (words) yield delta(words, writer.lead("response.output_audio_transcript.delta"));
        if (audio.length === 0) continue;
        audioBytes += audio.length;
        yield {
          data: `${writer.lead("response.output_audio.delta")}${place}"${audio.toString("base64")}"}`,
          tokens: 0,
        };
      }
    } else {
      const type =
        part.type === "tool" ? "response.function_call_arguments.delta" : "response.output_text.delta";
      for (const piece of part.pieces) yield delta(piece, writer.lead(type));
    }
    yield* writer.closing(output, index);
  }
  const audioTokens = Math.ceil(audioBytes / bytesPerMs(format) / MS_PER_TOKEN.output);
  yield writer.done(output, outcome, usageOf(usage, request, audioTokens));
}
