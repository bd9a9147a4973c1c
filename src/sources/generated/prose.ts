import type { Random } from "../../core/random.js";
import { CLOSINGS, FIRST_THOUGHTS, OPENINGS, POINTS, SINGLE_WORDS, STATEMENTS, THOUGHTS } from "./phrases.js";
import { clip, splitPieces } from "./pieces.js";
import type { Length, Topic } from "./topic.js";

const SENTENCES_PER_PARAGRAPH = 4;
const WORDS_PER_SENTENCE = 8;
const QUOTED_RESULTS = 4;
const QUOTED_CHARS = 120;
const THOUGHTS_BY_EFFORT = new Map([
  ["medium", 2],
  ["high", 4],
  ["xhigh", 8],
]);

interface SplitPhrase {
  readonly first: readonly string[];
  /** With a space in front, to follow another sentence. */
  readonly following: readonly string[];
}

const splitPhrases = new Map<string, SplitPhrase>();

function splitPhrase(phrase: string): SplitPhrase {
  let split = splitPhrases.get(phrase);
  if (!split) {
    split = { first: splitPieces(phrase), following: splitPieces(` ${phrase}`) };
    splitPhrases.set(phrase, split);
  }
  return split;
}

/** Builds text straight as deltas, from phrases that are cut up only once. */
class Writer {
  readonly pieces: string[] = [];
  private isMidLine = false;
  private lastPhrase = "";
  private keyword: number;

  constructor(
    private readonly topic: Topic,
    private readonly random: Random,
  ) {
    this.keyword = random.integer(0, topic.keywords.length - 1);
  }

  say(phrases: readonly string[], times = 1): this {
    const { keywords } = this.topic;
    for (let said = 0; said < times; said++) {
      const index = this.random.integer(0, phrases.length - 1);
      const phrase = phrases[
        phrases[index] === this.lastPhrase ? (index + 1) % phrases.length : index
      ] as string;
      const { first, following } = splitPhrase(phrase);
      for (const piece of this.isMidLine && phrase[0] !== "\n" ? following : first) {
        if (piece !== "§" && piece !== " §") this.pieces.push(piece);
        else this.pieces.push(piece.slice(0, -1) + keywords[this.keyword++ % keywords.length]);
      }
      this.lastPhrase = phrase;
      this.isMidLine = true;
    }
    return this;
  }

  /** Text that ends a line. */
  line(text: string): this {
    this.pieces.push(text);
    this.isMidLine = false;
    return this;
  }

  sentences(count: number): this {
    for (let index = 0; index < count; index++) {
      if (index > 0 && index % SENTENCES_PER_PARAGRAPH === 0) this.line("\n\n");
      this.say(index === 0 ? OPENINGS : STATEMENTS);
    }
    return this;
  }
}

/** An answer about `topic`, as deltas. */
export function writeAnswer(topic: Topic, length: Length | undefined, random: Random): string[] {
  const writer = new Writer(topic, random);
  if (!length) {
    writer.say(OPENINGS).say(STATEMENTS, random.integer(1, 2));
    if (random.next() < 0.5) writer.line("\n").say(POINTS, 2);
    else writer.say(STATEMENTS);
    return writer.line("\n\n").say(CLOSINGS).pieces;
  }
  const { unit, count } = length;
  if (unit === "sentence") return writer.sentences(count).pieces;
  if (unit === "paragraph") return writer.sentences(count * SENTENCES_PER_PARAGRAPH).pieces;
  if (count >= WORDS_PER_SENTENCE) return writer.sentences(Math.floor(count / WORDS_PER_SENTENCE)).pieces;
  const words = Array.from({ length: count }, (_, index) =>
    index === 0 ? random.pick(SINGLE_WORDS) : random.pick(topic.keywords),
  );
  return splitPieces(words.join(" "));
}

/** An answer that quotes what the tools returned. */
export function writeFindings(
  topic: Topic,
  results: readonly { name: string | undefined; text: string }[],
  random: Random,
): string[] {
  const lines = results.slice(-QUOTED_RESULTS).map(({ name, text }) => {
    const start = text.slice(0, 2 * QUOTED_CHARS).replace(/\s+/g, " ");
    const quote = clip(start, (part) => part.length <= QUOTED_CHARS);
    const subject = name ? `\`${name}\`` : "The tool";
    return `- ${subject} returned: ${quote.trim() || "nothing"}${quote.length < start.length ? "…" : ""}\n`;
  });
  const writer = new Writer(topic, random).say(["Here’s what I found about **§**:"]).line("\n\n");
  for (const piece of splitPieces(`${lines.join("")}\n`)) writer.line(piece);
  return writer.say(STATEMENTS).say(CLOSINGS).pieces;
}

export function writeReasoning(topic: Topic, effort: string | undefined, random: Random): string[] {
  return new Writer(topic, random)
    .say(FIRST_THOUGHTS)
    .say(THOUGHTS, THOUGHTS_BY_EFFORT.get(effort ?? "") ?? 1).pieces;
}

/** One sentence with no Markdown. */
export function writeSentence(topic: Topic, random: Random): string[] {
  return new Writer(topic, random).say(STATEMENTS).pieces;
}
