import { isUtf8 } from "node:buffer";
import type { FoundSecret } from "./kinds.js";

/** A run of base64 in either alphabet, perhaps cut into lines, whose breaks may be escaped. */
const RUN = /\b[\w+/-]{16}[\w+/-]*/g;
const NEXT_LINE = /((?:\r?\n|(?:\\r)?\\n) *)[\w+/-]+/y;
const SHORTEST_LINE = 60;

/** Spares decoding an image whole, and most long identifiers. */
const startsAsText = (run: string): boolean =>
  !Buffer.from(run.slice(0, 16), "base64").toString().slice(0, -1).includes("\uFFFD");

/**
 * What `find` finds in text that is held as base64, such as an inline file. Each finding covers the groups of four
 * characters that hold the secret, so the rest of the file still tells one request from another.
 */
export function findInBase64(text: string, find: (decoded: string) => FoundSecret[]): FoundSecret[] {
  const findings: FoundSecret[] = [];
  RUN.lastIndex = 0;
  for (let first = RUN.exec(text); first; first = RUN.exec(text)) {
    // The letter of an escape, such as \n, is no part of it.
    const index = first.index + Number(text[first.index - 1] === "\\");
    let run = text.slice(index, RUN.lastIndex);
    if (!startsAsText(run)) continue;
    const width = run.length;
    let gap = 0;
    while (width >= SHORTEST_LINE && run.length % width === 0) {
      NEXT_LINE.lastIndex = RUN.lastIndex;
      const [line, lineBreak = ""] = NEXT_LINE.exec(text) ?? [];
      if (!line || line.length - lineBreak.length > width || (gap && lineBreak.length !== gap)) break;
      gap = lineBreak.length;
      run += line.slice(gap);
      RUN.lastIndex = NEXT_LINE.lastIndex;
    }
    const bytes = Buffer.from(run, "base64");
    if (!isUtf8(bytes)) continue;
    // One character for each byte, so that offsets carry over.
    const decoded = bytes.toString("latin1");
    const placeOf = (offset: number): number => index + offset + Math.floor(offset / width) * gap;
    for (const finding of find(decoded)) {
      const { start, end } = finding;
      const last = Math.min(run.length, Math.ceil(end / 3) * 4) - 1;
      findings.push({
        ...finding,
        start: placeOf(Math.floor(start / 3) * 4),
        end: placeOf(last) + 1,
        value: /[\x80-\xff]/.test(finding.value) ? bytes.toString("utf8", start, end) : finding.value,
        margins: [
          bytes.toString("hex", start - (start % 3), start),
          bytes.toString("hex", end, Math.ceil(end / 3) * 3),
        ],
      });
    }
  }
  return findings;
}
