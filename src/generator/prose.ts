import type { ToolResult } from "../core/prompt.js";
import type { Random } from "../support/random.js";
import type { Length } from "./length.js";
import {
  CLOSINGS,
  ECHOES,
  FIRST_THOUGHTS,
  HEARD,
  OPENINGS,
  POINTS,
  SINGLE_WORDS,
  STATEMENTS,
  THOUGHTS,
} from "./phrases.js";
import { clip, splitPieces } from "./pieces.js";
import type { Topic } from "./topic.js";

const SENTENCES_PER_PARAGRAPH = 4;
const WORDS_PER_SENTENCE = 8;
const HEARD_SENTENCE_MS = 3000;
const MOST_HEARD_SENTENCES = 1500;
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

  /** `subject` is the place of the first to speak of; the others follow in turn. */
  constructor(
    private readonly topic: Pick<Topic, "subjects">,
    private readonly random: Random,
    private subject = 0,
  ) {}

  say(phrases: readonly string[], times = 1): this {
    for (let said = 0; said < times; said++) {
      const index = this.random.integer(0, phrases.length - 1);
      const phrase = phrases[
        phrases[index] === this.lastPhrase ? (index + 1) % phrases.length : index
      ] as string;
      const { first, following } = splitPhrase(phrase);
      for (const piece of this.isMidLine && phrase[0] !== "\n" ? following : first) {
        if (piece !== "§" && piece !== " §") this.pieces.push(piece);
        else this.nameSubject(piece.slice(0, -1));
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

  private nameSubject(lead: string): void {
    const { subjects } = this.topic;
    let space = lead;
    for (const word of subjects[this.subject++ % subjects.length] as readonly string[]) {
      this.pieces.push(space + word);
      space = " ";
    }
  }
}

/** An answer about `topic`, as deltas. It opens with `quote`, the prompt's own words. */
export function writeAnswer(topic: Topic, quote: readonly string[], random: Random): string[] {
  const echo =
    quote.length > 0 ? new Writer({ subjects: [quote] }, random).say(ECHOES).line("\n\n").pieces : [];
  const writer = new Writer(topic, random).say(OPENINGS).say(STATEMENTS);
  if (random.next() < 0.5) writer.line("\n").say(POINTS, 2);
  else writer.say(STATEMENTS);
  return echo.concat(writer.line("\n\n").say(CLOSINGS).pieces);
}

export function writeToLength(topic: Topic, { unit, count }: Length, random: Random): string[] {
  const writer = new Writer(topic, random);
  if (unit === "sentence") return writer.sentences(count).pieces;
  if (unit === "paragraph") return writer.sentences(count * SENTENCES_PER_PARAGRAPH).pieces;
  if (count >= WORDS_PER_SENTENCE) return writer.sentences(Math.floor(count / WORDS_PER_SENTENCE)).pieces;
  const words = Array.from({ length: count }, (_, index) =>
    index === 0 ? random.pick(SINGLE_WORDS) : random.pick(topic.keywords),
  );
  return splitPieces(words.join(" "));
}

/** An answer that quotes what the tools returned. */
export function writeFindings(topic: Topic, results: readonly ToolResult[], random: Random): string[] {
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
  return new Writer(topic, random, random.integer(0, topic.subjects.length - 1)).say(STATEMENTS).pieces;
}

/** Sentences with no Markdown and no emoji, whose length every language counts alike. */
export function writeStatements(topic: Topic, count: number, random: Random): string[] {
  return new Writer(topic, random).say(STATEMENTS, count).pieces;
}

/** Words that would take about this long to say. */
export function writeHeard(ms: number, random: Random): string[] {
  const count = Math.min(Math.max(Math.round(ms / HEARD_SENTENCE_MS), 1), MOST_HEARD_SENTENCES);
  return new Writer({ subjects: [] }, random).say(HEARD, count).pieces;
}
