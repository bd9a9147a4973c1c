import type { JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";
import { writeSentence } from "../prose.js";
import type { Topic } from "../topic.js";
import { shuffled } from "./branches.js";
import { CHARS_PER_STEP } from "./conforms.js";
import { boundsOf, type SchemaDocument } from "./document.js";
import { formatNamed, type StringFormat } from "./formats.js";
import { inertString, PLACEHOLDER, type Purpose } from "./inert.js";
import { PatternWriter } from "./pattern.js";

const USUAL_SPARE = 8;
const PLAIN_TRIES = 4;
const CITIES = ["Oslo", "Lisbon", "Zürich", "Kyoto", "Nairobi", "São Paulo"];
const PEOPLE = ["Alex Morgan", "Zoë Adler", "Sam Okafor", "Mei Tanaka", "José Rivera"];

interface StringContext {
  /** The property's name, as lower-case words. */
  readonly label: string;
  readonly purpose: Purpose;
  readonly topic: Topic;
  readonly random: Random;
  readonly document: SchemaDocument;
}

function asciiWord({ topic, random }: StringContext): string {
  return (
    random
      .pick(topic.keywords)
      .toLowerCase()
      .replace(/[^a-z]/g, "") || "item"
  );
}

type Maker = (context: StringContext) => string;

const inFormat =
  (name: string): Maker =>
  (context) =>
    (formatNamed(name) as StringFormat).sample(context.random, asciiWord(context));
const oneOf =
  (options: readonly string[]): Maker =>
  (context) =>
    context.random.pick(options);
const nameOr =
  (options: readonly string[]): Maker =>
  (context) =>
    context.random.pick(context.topic.names.length > 0 ? context.topic.names : options);

/** What a string of such a name usually holds. The first match wins. */
const USUAL: readonly [RegExp, Maker][] = [
  [/\bemail\b/, inFormat("email")],
  [/\b(url|uri|link|website)\b/, inFormat("uri")],
  [/\b(timestamp|datetime|at)$/, inFormat("date-time")],
  [/\b(date|birthday|deadline)\b/, inFormat("date")],
  [/\b(id|key|sku)$/, ({ random }) => random.id(10)],
  [/\bphone\b/, ({ random }) => `+1-202-555-01${random.integer(10, 99)}`],
  [/\b(city|location|place|destination|origin|capital)\b/, nameOr(CITIES)],
  [/\bcountry\b/, oneOf(["Norway", "Portugal", "Japan", "Kenya", "Brazil"])],
  [/\bcurrency\b/, oneOf(["EUR", "USD", "JPY"])],
  [/\b(language|lang|locale)\b/, oneOf(["en", "fr", "ja"])],
  [/\b(path|file|filename)\b/, (context) => `${asciiWord(context)}.txt`],
  [/\b(name|author|user|person)\b/, nameOr(PEOPLE)],
  [/\b(query|search|title|topic|subject)\b/, ({ topic }) => topic.keywords.slice(0, 5).join(" ")],
  [
    /\b(answer|body|comment|content|description|explanation|message|notes?|reason(ing)?|summary|text)\b/,
    ({ topic, random }) => writeSentence(topic, random).join(""),
  ],
];

function plausible(context: StringContext): string {
  const usual = USUAL.find(([name]) => name.test(context.label));
  return usual ? usual[1](context) : context.random.pick(context.topic.keywords);
}

function fitText(text: string, low: number, high: number, { topic, random }: StringContext): string {
  if (text.length <= high && low <= 1) return text;
  const characters = [...text];
  while (characters.length < low) characters.push(" ", ...writeSentence(topic, random).join(""));
  return characters.slice(0, high).join("").replace(/ $/, ".");
}

/** Stretches or shrinks the word inside a formatted string, then drops the long example domain if it must. */
function fitFormat(format: StringFormat, word: string, low: number, high: number, random: Random): string {
  const text = format.sample(random, word);
  const change = Math.max(low - text.length, 0) + Math.min(high - text.length, 0);
  if (change === 0) return text;
  const length = Math.max(word.length + change, 1);
  const resized = format.sample(random, word.padEnd(length, word).slice(0, length));
  if (resized.length <= high) return resized;
  return resized.replace("example.com", `${"example".slice(0, Math.max(8 + high - resized.length, 1))}.io`);
}

/** An inert string is never cut short: the start of a path is another path. */
function fitInert(text: string, tag: string, low: number, high: number): string {
  const whole = tag ? `${text}_${tag}` : text;
  return (whole.length <= high ? whole : (tag + PLACEHOLDER).slice(0, high)).padEnd(low, "_");
}

/** Strings that may fit `nodes`, the most plausible first, without end. */
export function* stringCandidates(nodes: readonly JsonObject[], context: StringContext): Generator<string> {
  const { random, document } = context;
  const [low, high] = boundsOf(nodes, "minLength", "maxLength");
  if (low > high) return;
  const format = nodes.map((node) => formatNamed(node.format)).find(Boolean);
  const patterns = nodes.flatMap(({ pattern }) => (typeof pattern === "string" ? [pattern] : []));
  const inert = inertString(context.label, nodes.find((node) => node.format)?.format, context.purpose);
  let writers: PatternWriter[] | undefined;

  for (let tries = 0; ; tries++) {
    document.budget.spend(low / CHARS_PER_STEP);
    const tag = tries < 2 ? "" : random.id(4).toLowerCase();
    if (inert !== undefined) yield fitInert(inert, tag, low, high);
    let text: string;
    if (format)
      text = fitFormat(
        format,
        tag + (inert === undefined ? asciiWord(context) : "nobody"),
        low,
        high,
        random,
      );
    else if (inert !== undefined) text = fitInert("tokentape", tag, low, high);
    else text = fitText(tag ? `${tag} ${plausible(context)}` : plausible(context), low, high, context);
    yield text;
    if (patterns.length === 0) continue;

    writers ??= patterns.map(
      (pattern) => new PatternWriter(document.regExp(pattern), random, document.budget),
    );
    const isPlain = tries < PLAIN_TRIES;
    const length = Math.min(low + random.integer(USUAL_SPARE / 2, USUAL_SPARE), high);
    for (const writer of writers) {
      yield tries % 2 === 0 ? writer.write(length, isPlain) : writer.writeAbout(length, isPlain);
    }
    // A pattern need not match the whole string: startsWith, includes and endsWith each add their own.
    const shortest = shuffled(writers, random).map((writer) => writer.write(0, isPlain));
    const missing = Math.max(low - [...shortest.join("")].length, 0);
    const filler = "".padEnd(missing, random.id(8));
    const joined = shortest.toSpliced(random.integer(0, shortest.length), 0, filler).join("");
    yield joined;
    if (format)
      yield* [joined + text.slice(text.lastIndexOf("/")), text + joined, text.split("@")[0] + joined];
  }
}
