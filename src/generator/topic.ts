const EDGE_CHARS = 240;
const MOST_KEYWORDS = 12;
const MOST_SUBJECT_WORDS = 3;
/** Up to ten words that hold no markup, control character or half of a surrogate pair. */
const QUOTABLE = /^(?:[^\p{Cc} <>[\]{}`*\\\uD800-\uDFFF]{1,24}(?: +|$)){1,10}/u;
/** A longer run of ASCII is a URL, a hash or a key, which no answer should repeat even in part. */
const OPAQUE = /[!-~]{25,}/g;

/** Words that join, ask or instruct, and so are not what a prompt is about. */
const FILLER = new Set(
  `about above across after again against all along also always among and another answer any anything are around
  ask because been before being below best better between both brief briefly but call can cannot check compare could
  create define describe did didn difference differences does doesn doing don draft during each either else every
  explain find following for from generate get give going good got had has have having hello help her here hey him his
  how into isn its just keep know let like look looking make many may mean means might more most much must need
  never not now off once one only onto other our out outline over paragraph paragraphs please provide really reply
  right said same say sentence sentences she short should show since some something such suggest summarise summarize
  tell than thank thanks that the their them then there these they think this those three through today too translate
  two under until upon use using versus very via want was were what when where whether which while who whom whose why
  will with within without word words work works would write yes yet you your`.split(/\s+/),
);

/** Capitalised, but they name the form of the answer, and no place or person. */
const FORMATS = new Set(["json", "markdown"]);

/** What a prompt is about, as far as a glance can tell. */
export interface Topic {
  /** Never empty. */
  readonly keywords: readonly string[];
  /** The keywords that are capitalised in mid-sentence: likely places and people. */
  readonly names: readonly string[];
  /** Runs of neighbouring keywords, the longest first: "stable angina". Never empty. */
  readonly subjects: readonly (readonly string[])[];
}

/** The start and end of a long text: that is where the question is, and the rest may be megabytes. */
export function edges(text: string, chars = EDGE_CHARS): string {
  if (text.length <= 2 * chars) return text;
  const head = text.slice(0, chars);
  const tail = text.slice(-chars);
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
  const excerpt = edges(text).replace(OPAQUE, "\n");
  const keywords: string[] = [];
  const names: string[] = [];
  const subjects: string[][] = [];
  let cursor = 0;
  let lastKeywordEnd = Number.NaN;
  for (const word of wordsOf(excerpt)) {
    const start = excerpt.indexOf(word, cursor);
    cursor = start + word.length;
    const lower = word.toLowerCase();
    if (FILLER.has(lower) || keywords.includes(word)) continue;
    keywords.push(word);
    if (
      word !== lower &&
      !FORMATS.has(lower) &&
      /[^\s.!?] $/.test(excerpt.slice(Math.max(start - 2, 0), start))
    )
      names.push(word);
    const run = start === lastKeywordEnd + 1 && excerpt[lastKeywordEnd] === " " ? subjects.at(-1) : undefined;
    if (run && run.length < MOST_SUBJECT_WORDS) run.push(word);
    else subjects.push([word]);
    lastKeywordEnd = cursor;
  }
  if (keywords.length === 0) return { keywords: ["this"], names, subjects: [["this"]] };
  if (keywords.length > MOST_KEYWORDS) keywords.splice(MOST_KEYWORDS / 2, keywords.length - MOST_KEYWORDS);
  return { keywords, names, subjects: subjects.sort((one, other) => other.length - one.length) };
}

/** The opening words of a text's last question, or else of its first sentence. Markup ends the quote. */
export function readQuote(text: string): string[] {
  const sentences = edges(text)
    .trim()
    .split(/(?<=[.!?])\s+|\s*\n\s*/);
  const sentence = sentences.findLast((one) => one.endsWith("?")) ?? (sentences[0] as string);
  const quote = QUOTABLE.exec(sentence)?.[0].trimEnd();
  if (quote === undefined) return [];
  return (quote.length < sentence.length ? `${quote}…` : quote).split(/ +/);
}

/** A link that leads nowhere: no name under .invalid resolves. */
export function inertLink(site: string, subject: string): string {
  return `https://${site}.example.invalid/${encodeURIComponent(subject.toLowerCase().replaceAll(" ", "-"))}`;
}
