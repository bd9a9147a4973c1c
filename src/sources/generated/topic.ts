const EDGE_CHARS = 240;
const MOST_KEYWORDS = 12;
const MOST_WORDS = 20_000;

const FILLER = new Set(
  `about after all also and answer any are been before briefly but call can could describe did does each explain
  for from get give had has have hello her here him his how into its just know let like make may more most much need
  not now one only other our out paragraph paragraphs please reply say sentence sentences she should show some tell
  than thanks that the their them then there these they this those use using very want was were what when where which
  who why will with word words would write you your`.split(/\s+/),
);

const NUMERALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
const LENGTH = new RegExp(
  String.raw`\b(\d[\d,]{0,8}|single|${NUMERALS.join("|")})[ -](word|token|sentence|paragraph)s?\b`,
  "i",
);

export interface Length {
  readonly unit: "word" | "sentence" | "paragraph";
  readonly count: number;
}

/** What a prompt is about, as far as a glance can tell. */
export interface Topic {
  /** Never empty. */
  readonly keywords: readonly string[];
  /** The keywords that are capitalised in mid-sentence: likely places and people. */
  readonly names: readonly string[];
}

/** The start and end of a long text: that is where the question is, and the rest may be megabytes. */
function edges(text: string): string {
  if (text.length <= 2 * EDGE_CHARS) return text;
  const head = text.slice(0, EDGE_CHARS);
  const tail = text.slice(-EDGE_CHARS);
  return `${head.slice(0, head.lastIndexOf(" ") + 1 || undefined)}\n${tail.slice(tail.indexOf(" ") + 1)}`;
}

let unicodeWord: RegExp | undefined;

/** The words of three letters or more. */
export function wordsOf(text: string): string[] {
  if (Buffer.byteLength(text) === text.length) return text.match(/[A-Za-z][A-Za-z\d]{2,23}/g) ?? [];
  unicodeWord ??= /\p{L}\p{M}{0,4}(?:[\p{L}\d]\p{M}{0,4}){2,23}/gu;
  return text.match(unicodeWord) ?? [];
}

export function readTopic(text: string): Topic {
  const excerpt = edges(text);
  const keywords: string[] = [];
  const names: string[] = [];
  for (const word of wordsOf(excerpt)) {
    const lower = word.toLowerCase();
    if (FILLER.has(lower) || keywords.includes(word)) continue;
    keywords.push(word);
    if (word !== lower && /[^\s.!?] $/.test(precedingPair(excerpt, word))) names.push(word);
  }
  if (keywords.length > MOST_KEYWORDS) keywords.splice(MOST_KEYWORDS / 2, keywords.length - MOST_KEYWORDS);
  return { keywords: keywords.length > 0 ? keywords : ["this"], names };
}

function precedingPair(text: string, word: string): string {
  const index = text.lastIndexOf(word);
  return text.slice(Math.max(index - 2, 0), index);
}

/** The length that a text asks for: "in 500 words", "one sentence". */
export function readLength(text: string): Length | undefined {
  const match = LENGTH.exec(edges(text));
  if (!match) return undefined;
  const amount = (match[1] as string).toLowerCase();
  const unit = (match[2] as string).toLowerCase() as Length["unit"] | "token";
  const count = Number(amount.replaceAll(",", "")) || NUMERALS.indexOf(amount) + 1 || 1;
  if (unit === "token") return { unit: "word", count: Math.min(Math.ceil(count / 2), MOST_WORDS) };
  return { unit, count: Math.min(count, { word: MOST_WORDS, sentence: 1500, paragraph: 400 }[unit]) };
}
