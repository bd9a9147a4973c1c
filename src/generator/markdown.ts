// The Markdown that a prompt asks for: what a chat UI has to draw.
import type { Random } from "../support/random.js";
import { codeBlock } from "./code-samples.js";
import { NUMERALS } from "./length.js";
import { splitPieces } from "./pieces.js";
import { writeSentence } from "./prose.js";
import { edges, inertLink, type Topic } from "./topic.js";

const CUES = {
  headings: /\b(?:(?:sub)?headings?|(?:with|use|using|markdown|h[1-6]) headers|sections|outline)\b/i,
  list: /\b(?:lists?|bullet(?:s|ed| points?)?|checklist|numbered|steps|step[- ]by[- ]step|top \d+|\d+ (?:tips|ways|ideas|reasons|things))\b/i,
  code: /\b(?:(?:python|javascript|typescript|java|rust|sql|bash|react|html|css) (?:example|one-liner|program|sample)s?|in (?:python|javascript|typescript|java|rust|golang|sql|bash|c\+\+|c#|ruby)|hello,? world in)(?!\w)|(?<!(?:zip|postal|area|dress|status|error|promo|discount|country|qr|verification) )\bcode\b(?! of)|\bsnippets?\b|\b(?:write|show|give|create|implement)\b[^.?!\n]{0,40}\b(?:function|script|program|class|query|component)\b/i,
  table: /(?<!(?:book|reserve) a )\btables?\b(?! for (?:two|\d))|\btabular\b/i,
  links: /\b(?:(?:hyper)?links?|urls?|references|further reading)\b/i,
};

type Form = keyof typeof CUES;

const FORMS = Object.keys(CUES) as Form[];
const ANY_CUE = new RegExp([...Object.values(CUES).map(({ source }) => source), "markdown"].join("|"), "i");
const FORBIDDEN = /\b(?:no|without|not|never|avoid|don['\u2019]t)\b(?:(?!\bbut\b)[^.;!?\n]){0,40}/gi;
const INSTRUCTION = /\b(?:always|use|include|format|respond|answer|reply)\b[^.\n]{0,80}/gi;
const NUMBERED = /\b(?:numbered|steps|step[- ]by[- ]step|ordered|rank\w*|top \d+)\b/i;
const AMOUNT = `(\\d{1,3}|${NUMERALS.join("|")})`;
const ITEMS = new RegExp(
  String.raw`\b(?:list(?: of| the)?|top) ${AMOUNT}\b|\b${AMOUNT}[ -](?:\w+ )?(?:bullet|item|step|point|thing|way|tip|idea|reason|example)`,
  "i",
);
const ROWS = new RegExp(String.raw`\b${AMOUNT}[ -]rows?\b`, "i");
const USUAL_COUNT = 3;
const ASPECTS = ["Scope", "Method", "Cost", "Evidence", "Limits"];
const HEADINGS: Record<Form, string> = {
  headings: "Details",
  list: "Key points",
  code: "Example",
  table: "Comparison",
  links: "Further reading",
};

function formsIn(text: string): Form[] {
  if (!ANY_CUE.test(text)) return [];
  const wanted = text.replace(FORBIDDEN, "");
  const named = FORMS.filter((form) => CUES[form].test(wanted));
  const isAll = named.length === 0 && /\bmarkdown\b/i.test(wanted);
  return isAll ? FORMS.filter((form) => !CUES[form].test(text)) : named;
}

/** What a question asks for, or else what the system prompt tells the model to use. */
export function readForms(question: string, system: string): Form[] {
  const asked = formsIn(edges(question));
  if (asked.length > 0 || !ANY_CUE.test(edges(system))) return asked;
  return formsIn(edges(system).replace(FORBIDDEN, "").match(INSTRUCTION)?.join(". ") ?? "");
}

function countIn(question: string, pattern: RegExp): number {
  const amount = pattern.exec(question)?.slice(1).find(Boolean)?.toLowerCase() ?? "";
  return Number(amount) || NUMERALS.indexOf(amount) + 1 || USUAL_COUNT;
}

function blockOf(form: Form, question: string, topic: Topic, random: Random): string {
  const sentence = (): string => writeSentence(topic, random).join("");
  const lines = (count: number, line: (index: number) => string): string =>
    Array.from({ length: count }, (_, index) => line(index)).join("\n");
  const aspect = (index: number): string => ASPECTS[index % ASPECTS.length] as string;
  switch (form) {
    case "headings":
      return sentence();
    case "list": {
      const isNumbered = NUMBERED.test(question) && !/\bbullet/i.test(question);
      return lines(
        countIn(question, ITEMS),
        (index) => `${isNumbered ? `${index + 1}.` : "-"} **${aspect(index)}:** ${sentence()}`,
      );
    }
    case "code":
      return codeBlock(question);
    case "table": {
      const row = (index: number): string =>
        `| ${aspect(index)} | ${sentence()} | ${random.integer(1, 10)} |`;
      return `| Aspect | Note | Score |\n| --- | --- | ---: |\n${lines(countIn(question, ROWS), row)}`;
    }
    case "links": {
      const subject = subjectOf(topic);
      return `See the [guide to ${subject}](${inertLink("docs", subject)}) and an [overview](${inertLink("wiki", subject)}).`;
    }
  }
}

const subjectOf = ({ subjects }: Topic): string => subjects[0]?.join(" ") ?? "";

/** The deltas that follow an answer's opening: a block for each form. */
export function writeBlocks(forms: readonly Form[], asked: string, topic: Topic, random: Random): string[] {
  const question = edges(asked);
  const hasHeadings = forms.includes("headings");
  const blocks = forms.flatMap((form) => [
    ...(form === "headings" ? [`# About ${subjectOf(topic)}`, writeSentence(topic, random).join("")] : []),
    ...(hasHeadings ? [`## ${HEADINGS[form]}`] : []),
    blockOf(form, question, topic, random),
  ]);
  return splitPieces(`\n\n${blocks.join("\n\n")}`);
}
