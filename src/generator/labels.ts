import { edges } from "./topic.js";

/** An instruction and its list of labels can be longer than a question. */
const INSTRUCTION_CHARS = 800;
const MOST_LABEL_WORDS = 3;

const ONE_WORD = /\b(?:one|single|1)[ -]word\b/i;
/** After any of these, the sentence goes on to list what may be answered. */
const LEADS_TO_LIST =
  /\b(?:(?:classify|categori[sz]e|label|rate|tag)\b[^.!?\n]*?(?:\b(?:as|into)\b|:|(?=[[(]))|(?:with|as|into|exactly|only|be|choose|pick|select|return|output|answer) one of\b|(?:answer|response|reply) (?:must|should) be\b|(?:answer|reply|respond|output|return|say)\b|(?:one|single|1)[ -]word\b|(?:be|choose|pick|select) either\b|(?:choose|pick|select) (?:one|from|between)\b|(?:labels|categories|classes|options|choices)(?: are\b|:))/gi;
const BARE_VERB = /^(?:answer|reply|respond|output|return|say|.* be)$/i;
const LEAD_WORDS =
  /^(?:[\s:,([{\u2014\u2013-]|(?:with|using|in (?:one|a single|1) word|only|just|either|exactly|strictly|simply|(?:one|a single|1) word|the words?|one of|these|the following|following|labels|categories|classes|options|values|words)\b)+/i;
/** Where a list ends, and the sentence goes on. */
const LIST_END =
  /[.!?;:\n\])}]|\s[\u2014\u2013-]\s|,? (?:only|and nothing|nothing|based on|depending|without|in (?:lower|upper|one)|(?:to|for) (?:th(?:e following|e question|is)|each)|if|whether)\b/i;
const SEPARATOR = /\s*,\s*(?:(?:or|and)\s+)?|\s+or\s+|\s*[|/]\s*/i;
const QUOTES = /^["'`\u201c\u2018*]+|["'`\u201d\u2019*]+$/g;
/** A phrase that holds one of these is part of a sentence, and no label. */
const NOT_A_LABEL =
  /^(?:an?|the|my|your|some|please|then|but|if|is|are|does|do|what|why|how|to|me|it)\s|^(?:please|briefly)$/i;
const ALTERNATIVES =
  /((?:["'\u201c]?[\w\u00c0-\u1fff-]+["'\u201d]?, )*["'\u201c]?[\w\u00c0-\u1fff-]+["'\u201d]?,? or ["'\u201c]?[\w\u00c0-\u1fff-]+["'\u201d]?)\s*[?:.]/;
const PAIR = /(?:^|[.?!:(]\s*)(yes ?(?:or|\/) ?no|true ?(?:or|\/) ?false)\s*(?:[?:.)]|$)/im;

/** As in "Sentiment (positive/negative): …". */
const BRACKETED = /\((\w+(?:\/\w+)+)\)\s*(?::|\?|$)/m;
/** As in "Reply with the word PONG", or "Say only 'hello there'". */
const ONLY_ANSWER =
  /\b(?:say|reply|respond|answer)(?: with)?(?: (?:only|just|exactly|the word|with))+:? (?:["'\u201c]([\w !.-]{1,40})["'\u201d]|(\w{1,24}))\s*(?:[.!]|and nothing\b|$)/i;

function labelsIn(list: string): string[] | undefined {
  const labels = list.split(SEPARATOR).map((label) => label.trim().replace(QUOTES, ""));
  const isLabel = (label: string): boolean =>
    /^[\w\u00c0-\u1fff\u3040-\ud7ff][\w\u00c0-\u1fff\u3040-\ud7ff -]*$/.test(label) &&
    label.split(" ").length <= MOST_LABEL_WORDS &&
    !NOT_A_LABEL.test(label);
  return labels.length > 1 && labels.every(isLabel) ? labels : undefined;
}

/** The answers that a text allows: "Answer with one word: positive or negative". */
export function readLabels(text: string): string[] | undefined {
  const instruction = edges(text, INSTRUCTION_CHARS);
  for (const { 0: lead, index } of instruction.matchAll(LEADS_TO_LIST)) {
    const rest = instruction
      .slice(index + lead.length)
      .replace(/\n[ \t]*(?:[-*\u2022]|\d+[.)]) +/g, ", ")
      .replace(/[.,](["'\u201d\u2019])/g, (all, quote) => quote + all[0])
      .replace(LEAD_WORDS, "");
    const list = rest.split(LIST_END, 1)[0] as string;
    // After a bare verb, "clearly, briefly" lists nothing, and nor does "questions about billing or shipping".
    const labels = labelsIn(list);
    const isOfWords = /\bor\b|[|/]/i.test(list) && labels?.every((label) => !label.includes(" "));
    const isChoice = !BARE_VERB.test(lead) || /["'`\u201c]/.test(list) || isOfWords;
    if (labels && isChoice) return labels;
  }
  const found =
    PAIR.exec(instruction) ??
    BRACKETED.exec(instruction) ??
    (ONE_WORD.test(instruction) ? ALTERNATIVES.exec(instruction) : null);
  if (found) return labelsIn(found[1] as string);
  const [phrase = "", quoted, word = ""] = ONLY_ANSWER.exec(instruction) ?? [];
  // "Reply with only JSON" names a form, and no answer.
  const isLiteral = /the word/i.test(phrase) || /^(?:ok(?:ay)?|yes|no|hi|hello|pong|done)$/i.test(word);
  return quoted || isLiteral ? [quoted ?? word] : undefined;
}
