// A transcript with times, in each form that can be asked for.
import type { JsonObject } from "../../../support/json.js";
import { asArray } from "../../common/lenient.js";

interface Stretch {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const SENTENCE = /\S.*?(?:[.!?]+(?=\s|$)|[\u3002\uff01\uff1f]|$)/gm;
const WORD = /\S+/g;

/** The text is spread evenly over the seconds. */
function stretches(text: string, seconds: number, pattern: RegExp): Stretch[] {
  const timeAt = (index: number): number => Math.round((seconds * 1000 * index) / text.length) / 1000;
  return Array.from(text.matchAll(pattern), ({ 0: found, index }) => ({
    start: timeAt(index),
    end: timeAt(index + found.length),
    text: found,
  }));
}

export function subtitles(text: string, seconds: number, format: "srt" | "vtt"): string {
  const isSrt = format === "srt";
  const clock = (time: number): string =>
    new Date(Math.round(time * 1000))
      .toISOString()
      .slice(11, 23)
      .replace(".", isSrt ? "," : ".");
  const cues = stretches(text, seconds, SENTENCE).map(
    (cue, index) =>
      `${isSrt ? `${index + 1}\n` : ""}${clock(cue.start)} --> ${clock(cue.end)}\n${cue.text}\n\n`,
  );
  return `${isSrt ? "" : "WEBVTT\n\n"}${cues.join("")}`;
}

export function verboseFields(text: string, seconds: number, request: JsonObject): JsonObject {
  const units = [request.timestamp_granularities ?? "segment"].flat();
  const segment = (sentence: Stretch, id: number): JsonObject => ({
    id,
    seek: 0,
    ...sentence,
    text: ` ${sentence.text}`,
    tokens: [],
    temperature: 0,
    avg_logprob: -0.25,
    compression_ratio: 1.25,
    no_speech_prob: 0.01,
  });
  const word = ({ text: own, ...times }: Stretch): JsonObject => ({
    word: own.replace(/[.,!?;:]$/, ""),
    ...times,
  });
  return {
    segments: units.includes("segment") ? stretches(text, seconds, SENTENCE).map(segment) : undefined,
    words: units.includes("word") ? stretches(text, seconds, WORD).map(word) : undefined,
  };
}

/** The speakers take a sentence each, in turn. */
export function speakerSegments(text: string, seconds: number, request: JsonObject): JsonObject[] {
  const known = asArray(request.known_speaker_names);
  const speakers = known.length > 0 ? known : ["A", "B"];
  return stretches(text, seconds, SENTENCE).map((sentence, index) => ({
    type: "transcript.text.segment",
    id: `seg_${index}`,
    ...sentence,
    speaker: speakers[index % speakers.length],
  }));
}
