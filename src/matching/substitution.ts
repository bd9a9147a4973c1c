import { isDeepStrictEqual } from "node:util";
import type { Move } from "../cassettes/format/moved-take.js";
import type { Framing } from "../core/framing.js";
import { isValueOf, placeholdersIn, standInFor, valueFor } from "../core/placeholder.js";
import type { HeaderMap } from "../core/reply.js";
import { echoingObjects, JSON_TEXT_FIELD, MODEL_FIELD } from "../protocols/field-names.js";
import { isJoined, replaceAcross } from "../redaction/deltas.js";
import { editEach } from "../redaction/each-frame.js";
import { type Find, replaceInFrames } from "../redaction/frames.js";
import { boundNumbers, replaceNumbers } from "../redaction/numbers.js";
import { type Replacement, replaced } from "../redaction/segments.js";
import { isObject, type JsonObject, mapStrings } from "../support/json.js";
import { parseJson, stringifyExact } from "../support/json-text.js";
import { matchesIn } from "../support/matches.js";
import type { Span } from "../support/pattern.js";
import { dayPattern } from "../surroundings/days.js";
import { FolderEdits, isLikeARoute } from "../surroundings/folder-edits.js";
import { escaped, isAbsolutePath, mayMention, withForwardSlashes } from "../surroundings/folders.js";
import { type Binding, isFolder } from "./binder.js";
import { type IgnoredField, isSetupPart } from "./ignored-fields.js";
import type { Agreement } from "./matcher.js";
import type { SentRequest } from "./sent-request.js";
import { SignedTexts, signedMarks } from "./signed-texts.js";

type Pair = readonly [recorded: string, sent: string];

const ID_FIELD = /(?:^|[_.-])id$|[a-z]I[dD]$/;
const PLACEHOLDER_OPENING = "[REDACTED:";
/** Without its bracket, which is in most frames and would slow the search down. */
const OPENING_AS_TEXT = [Buffer.from(PLACEHOLDER_OPENING.slice(1))];
/** In base64 too, at each of its three alignments. */
const ANY_OPENING = [...OPENING_AS_TEXT, "W1JFREFDVEVE", "tSRURBQ1RFRD", "bUkVEQUNURUQ"];
/** How many characters before a value tell whether it is only the end of a longer word. */
const LOOKBEHIND = 2;
/** One of these could end the string or the command that a value is put into. */
const NEEDS_QUOTING = /["'`\\$;&|<>\n]/;

/** A short or plain value could stand in an answer by chance. What the model made of a day would not fit another. */
function isDistinctive(text: string): boolean {
  return (
    /\d/.test(text) && text.length >= (/^[\d.]+$/.test(text) ? 8 : 4) && text.search(dayPattern()) === -1
  );
}

function pairsOfBinding({ variable, value }: Binding): Pair[] {
  const { text } = variable;
  if (variable.type === "placeholder") return variable.placeholder.check ? [[text, value]] : [];
  if (variable.type === "mask") return isDistinctive(text) ? [[text, value]] : [];
  if (variable.type === "run detail" && variable.detail.isId) return [[text, value]];
  return isFolder(variable) ? [[text, value]] : [];
}

function pairsOfIgnored({ path, isDefault, recorded, sent }: IgnoredField): Pair[] {
  if (typeof recorded !== "string" || typeof sent !== "string" || /\s/.test(recorded)) return [];
  if (placeholdersIn(recorded)[0]?.check && placeholdersIn(recorded)[0]?.text === recorded)
    return [[recorded, sent]];
  // The model never saw an incidental field.
  return !isDefault && path.at(-1) !== MODEL_FIELD && recorded.length >= 8 && isDistinctive(recorded)
    ? [[recorded, sent]]
    : [];
}

/** Puts a client's own values into an answer, wherever the recorded ones stand. */
export class Substitution {
  private readonly folders: FolderEdits | undefined;
  /** Finds the values that are neither secrets nor folders. */
  private readonly pattern: RegExp | undefined;
  private readonly paths: readonly Pair[];
  private readonly shortest: number;
  private readonly editedTexts: string[] = [];
  private hasUnsafeValue = false;

  private constructor(
    /** From each recorded text to the client's. */
    readonly texts: ReadonlyMap<string, string>,
    /** Fields that an answer repeats in the place where the request has them, such as a JSON-RPC id. */
    private readonly echoes: readonly IgnoredField[],
    private readonly sent: SentRequest | undefined,
  ) {
    const pairs = [...texts].filter(([recorded]) => !recorded.startsWith(PLACEHOLDER_OPENING));
    // A Windows folder may have been bound with its backslashes doubled.
    const lengths = pairs.map(([recorded]) => withForwardSlashes(recorded).length);
    this.shortest = Math.min("[REDACTED]".length, ...lengths);
    this.paths = pairs.filter(([recorded]) => isAbsolutePath(recorded));
    this.folders = this.paths.length > 0 ? new FolderEdits(this.paths) : undefined;
    const others = pairs.flatMap(([recorded]) => (isAbsolutePath(recorded) ? [] : recorded));
    this.pattern = others.length > 0 ? patternFor(others) : undefined;
  }

  /** `earlier` are the values that the conversation has bound so far. */
  static of({ bindings, ignored, sent }: Agreement, earlier: Iterable<Pair> = []): Substitution {
    const fields = ignored.filter((field) => !isSetupPart(field));
    const texts = new Map([
      ...earlier,
      ...fields.flatMap(pairsOfIgnored),
      ...bindings.flatMap(pairsOfBinding),
    ]);
    const echoes = fields.filter(
      ({ path, isDefault, recorded, sent }) =>
        path[0] === "body" &&
        !(isDefault && path.length > 3) &&
        recorded !== undefined &&
        sent !== undefined &&
        (isDefault || ID_FIELD.test(String(path.at(-1)))),
    );
    return new Substitution(texts, echoes, sent);
  }

  /** For a take whose own request had these values in place of the recorded ones. */
  forTake(saidWith: Readonly<Record<string, string>> | undefined): Substitution {
    if (!saidWith) return this;
    const own = Object.entries(saidWith).map(
      ([recorded, said]): Pair => [said, this.texts.get(recorded) ?? recorded],
    );
    const others = [...this.texts].filter(([recorded]) => !Object.hasOwn(saidWith, recorded));
    const texts = new Map([...others, ...own].filter(([said, sent]) => said !== sent));
    return new Substitution(texts, this.echoes, this.sent);
  }

  /** A live answer, with the recorded request's values in the fields that only echo it. */
  withRecordedEchoes(frames: readonly Buffer[], framing: Framing | undefined): readonly Buffer[] {
    const echoes = this.echoes.map((echo) => ({ ...echo, recorded: echo.sent, sent: echo.recorded }));
    const reversed = new Substitution(new Map(), echoes, undefined);
    return echoes.length > 0 ? editEach(frames, framing, (text) => reversed.withEchoes(text)) : frames;
  }

  /** Set if all that it does is to change folders, each of which is written the same in any place. */
  get move(): Move | undefined {
    if (!this.folders?.isPlain || this.texts.size > this.paths.length || this.echoes.length > 0)
      return undefined;
    return {
      folders: this.paths.map(([recorded]) => recorded),
      marks: signedMarks(this.sent?.operation.codec?.conversation),
      edit: (pieces) => replaceAcross(pieces, (text) => this.find(text, "")),
    };
  }

  /** Why what it has been put into is not fit to be sent, if it is not. */
  get problem(): string | undefined {
    if (this.hasUnsafeValue)
      return "its answer names a masked or ignored value, and this request's would need quoting there";
    const own = this.paths.map(([, sent]) => sent);
    // A folder with one name is told from the same word by the text around it.
    const [twofold] =
      this.paths.find(
        ([folder]) =>
          !isLikeARoute(folder) &&
          this.editedTexts.some((text) => mayMention(text, folder)) &&
          this.sent?.mentions(folder, own),
      ) ?? [];
    if (!twofold) return this.folders?.problem;
    return `its answer names ${twofold}, which this request has too, so it may or may not be meant as the folder of the recording`;
  }

  /** The bytes of a body outside which it changes nothing. It is quick, and errs towards too many. */
  reachIn(body: Buffer, framing: Framing | undefined): Span | undefined {
    const mayBeBase64 = framing?.name === "eventstream";
    const openings = mayBeBase64 ? ANY_OPENING : OPENING_AS_TEXT;
    const hasStandIns = openings.some((opening) => body.includes(opening));
    if (!hasStandIns && this.texts.size + this.echoes.length === 0) return undefined;
    if (mayBeBase64 || this.folders?.isPlain === false) return [0, body.length];
    const whole = [
      ...(hasStandIns ? [PLACEHOLDER_OPENING] : []),
      ...boundNumbers(this.texts).keys(),
      ...this.echoes.map(({ path }) => `"${path.at(-1)}"`),
    ];
    const spans = [
      ...whole
        .filter((text) => body.includes(text))
        .map((text): Span => [body.indexOf(text), body.lastIndexOf(text) + 1]),
      ...[...this.texts.keys()].flatMap((text) => spansOf(text, body)),
    ];
    if (spans.length === 0) return undefined;
    // Whether a folder is meant depends on the words around it, which other frames may hold.
    if (this.paths.some(([folder]) => spansOf(folder, body).length > 0)) return [0, body.length];
    return spans.reduce(([from, to], [start, end]) => [Math.min(from, start), Math.max(to, end)]);
  }

  /** The same object if nothing in it changes. */
  inHeaders(headers: HeaderMap): HeaderMap {
    if (Object.values(headers).every((value) => this.find(String(value), "").length === 0)) return headers;
    const sendable = (text: string): string =>
      text.replace(/[^\t\x20-\x7e]+/g, (run) => encodeURIComponent(run.toWellFormed()));
    const edit = (value: string): string =>
      replaced(
        value,
        this.find(value, "").map((found) => ({ ...found, text: sendable(found.text) })),
      );
    return mapStrings(headers, edit) as HeaderMap;
  }

  /** Also across deltas. A frame with nothing to change is the same object as before. */
  inFrames(frames: readonly Buffer[], framing: Framing | undefined): Buffer[] {
    return this.inLaterFrames(frames, framing).frames;
  }

  /** The same, in frames from the middle of a body. They may need earlier ones, if a value begins a delta. */
  inLaterFrames(
    frames: readonly Buffer[],
    framing: Framing | undefined,
  ): { frames: Buffer[]; needsEarlier: boolean } {
    const numbers = boundNumbers(this.texts);
    const echoed =
      this.echoes.length + numbers.size > 0
        ? editEach(frames, framing, (text) => replaceNumbers(this.withEchoes(text), numbers))
        : frames;
    const layout = this.sent?.operation.codec?.conversation;
    const signed = new SignedTexts(frames, framing, layout);
    let needsEarlier = false;
    const find: Find = (text, field) => {
      const found = this.find(text, field, signed.spanIn(text, field)?.[1]);
      needsEarlier ||= (found[0]?.start ?? LOOKBEHIND) < LOOKBEHIND && isJoined(field);
      return found;
    };
    return { frames: replaceInFrames(echoed, framing, find, layout?.streamed), needsEarlier };
  }

  /** `signedEnd` is where the signed start of the text ends. */
  private find(text: string, field: string, signedEnd = 0): Replacement[] {
    // Most of a stream's texts are short names and ids.
    if (text.length < this.shortest) return [];
    const secrets = placeholdersIn(text).map((placeholder): Replacement => {
      const value = valueFor(placeholder, this.texts);
      // The very value that was redacted restores what the provider sent, and signed.
      const isOwn = placeholder.length !== undefined && isValueOf(placeholder, value);
      const isRaw =
        !isOwn &&
        !placeholder.spelling &&
        JSON_TEXT_FIELD.test(field) &&
        /["\n\r\t]|\\(?!["\\/nrtu])/.test(value.replaceAll('\\"', ""));
      const written = isRaw ? JSON.stringify(value).slice(1, -1) : value;
      return {
        start: placeholder.index,
        end: placeholder.index + placeholder.text.length,
        text:
          placeholder.index < signedEnd && !isValueOf(placeholder, value) ? standInFor(placeholder) : written,
      };
    });
    if (signedEnd === text.length || this.texts.size === 0) return secrets;
    const unsigned = text.slice(signedEnd);
    const folders = this.folders?.in(unsigned, field) ?? [];
    if (folders.length > 0) this.editedTexts.push(unsigned);
    const others = (this.pattern ? matchesIn(unsigned, this.pattern) : []).map(
      ({ 0: recorded, index: start }) => {
        const sent = this.texts.get(recorded) as string;
        if (NEEDS_QUOTING.test(sent) && !NEEDS_QUOTING.test(recorded)) this.hasUnsafeValue = true;
        return { start, end: start + recorded.length, text: sent };
      },
    );
    let position = 0;
    const values = [...folders, ...others].map((one) => ({
      ...one,
      start: one.start + signedEnd,
      end: one.end + signedEnd,
    }));
    return [...secrets, ...values]
      .sort((one, other) => one.start - other.start)
      .filter(({ start, end }) => {
        const isFree = start >= position;
        if (isFree) position = end;
        return isFree;
      });
  }

  /** A frame is one JSON document, or has one on each of its lines. */
  private withEchoes(text: string): string {
    if (!this.echoes.some(({ path }) => text.includes(`"${path.at(-1)}"`))) return text;
    const edit = (json: string): string | undefined => {
      let document: unknown;
      try {
        document = parseJson(json).exact;
      } catch {
        return undefined;
      }
      return this.echoIn(document) ? stringifyExact(document) : json;
    };
    return edit(text) ?? text.replace(/[[{].*/g, (line) => edit(line) ?? line);
  }

  private echoIn(document: unknown): boolean {
    const edits = echoingObjects(document).flatMap((root) =>
      this.echoes.flatMap(({ path, recorded, sent }) => {
        const steps = path.slice(typeof path[1] === "number" ? 2 : 1);
        const name = steps.at(-1) as string;
        const holder = steps
          .slice(0, -1)
          .reduce<unknown>((inner, step) => (inner as JsonObject | undefined)?.[step], root);
        return isObject(holder) && Object.hasOwn(holder, name) && isDeepStrictEqual(holder[name], recorded)
          ? { holder, name, sent }
          : [];
      }),
    );
    for (const { holder, name, sent } of edits) holder[name] = sent;
    return edits.length > 0;
  }
}

function patternFor(texts: string[]): RegExp {
  const bounded = (text: string): string => {
    const before = /^[A-Za-z0-9]/.test(text) ? String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))` : "";
    const after = /[A-Za-z0-9]$/.test(text) ? "(?![A-Za-z0-9])" : "";
    // A dot between digits joins them into one number or version.
    return String.raw`${before}(?!(?<=\d\.)\d)${escaped(text)}(?!(?<=\d)\.\d)${after}`;
  };
  const longestFirst = texts.sort((one, other) => other.length - one.length);
  return new RegExp(longestFirst.map(bounded).join("|"), "g");
}

/** Where JSON may hold a text: whole, or anywhere after a string that ends with its start, as a delta would. */
function spansOf(text: string, json: Buffer): Span[] {
  // JSON has more than one way to write these.
  if (/[^ -~]|["\\<>&']/.test(text) || (text.includes("/") && json.includes("\\/")))
    return [[0, json.length]];
  const spans: Span[] = [];
  let from = json.length;
  for (let length = 1, at = 0; length <= text.length; length++) {
    at = json.indexOf(text.slice(0, length), at);
    if (at === -1) break;
    if (length === text.length) {
      spans.push([at, json.lastIndexOf(text) + 1]);
      break;
    }
    const cut = json.indexOf(`${text.slice(0, length)}"`, at);
    if (cut !== -1) from = Math.min(from, cut);
  }
  return from === json.length ? spans : [...spans, [from, json.length]];
}
