import type { Citation, Part, TextPart } from "../core/answer.js";
import type { ApprovedCall, CitableDocument, Prompt, Tool } from "../core/prompt.js";
import { asObject, asString } from "../protocols/common/lenient.js";
import type { Random } from "../support/random.js";
import { hostedPart } from "./canned-parts.js";
import { splitPieces } from "./pieces.js";
import { writeSentence } from "./prose.js";
import { edges, inertLink, type Topic } from "./topic.js";

type Kind = NonNullable<Tool["hosted"]>;

/** The words by which a prompt calls for each kind of tool. */
const CUES: Record<Kind, RegExp> = {
  web_search:
    /\b(?:web|online|internet|google|look (?:it )?up|latest|news|today|currently|recent(?:ly)?|weather|sources|cite|citations?)\b/i,
  web_fetch: /https?:\/\/|\bfetch\b/i,
  file_search:
    /\b(?:files?|documents?|docs|uploaded|attached|knowledge base|handbook|manual|policy|according to)\b/i,
  code_execution:
    /\b(?:calculate|compute|solve|python|execut\w+|run (?:\w+ )?code|plot|analy[sz]e)\b|\d ?[*\u00d7^+] ?\d/i,
  image_generation: /\b(?:draw|paint|sketch|illustrat\w+|images?|picture|photo|logo|poster)\b/i,
  mcp: /\bmcp\b/i,
};
/** These answer any question, where the client offers nothing else that could. */
const LOOKUPS: readonly Kind[] = ["file_search", "web_search", "mcp"];
const QUESTION =
  /[?\uff1f]|\b(?:what|who|when|where|which|why|how|search|find|research|explain|tell me|summari[sz]e|compare)\b/i;
const SITES = [
  ["docs", "Guide to"],
  ["news", "Latest on"],
  ["wiki", "About"],
] as const;
const MOST_CITED = 3;
const QUOTED_CHARS = 200;
const MCP_RESULT = "The call succeeded.";

function fits({ name, hosted, members = [], isAlwaysUsed }: Tool, question: string): boolean {
  const names = hosted === "mcp" ? [name, ...members] : [];
  return (
    isAlwaysUsed ||
    CUES[hosted as Kind].test(question) ||
    names.some((own) => question.includes(own.toLowerCase()))
  );
}

/** The hosted tools that a model would use, when it calls none of the client's. */
export function chooseHosted(
  { tools, toolChoice, resumed }: Prompt,
  asked: string,
  hasResults: boolean,
): Tool[] {
  const hosted = tools.filter((tool) => tool.hosted);
  if (hosted.length === 0 || toolChoice === "none" || resumed) return [];
  if (typeof toolChoice === "object")
    return hosted.filter(({ name }) => name === toolChoice.name).slice(0, 1);
  const question = hasResults ? "" : edges(asked).toLowerCase();
  const fitting = hosted.filter((tool) => fits(tool, question));
  if (fitting.length > 0) return fitting;
  const lookup = hosted.find((tool) => LOOKUPS.includes(tool.hosted as Kind));
  if (toolChoice === "required") return [lookup ?? (hosted[0] as Tool)];
  return lookup && hosted.length === tools.length && QUESTION.test(question) ? [lookup] : [];
}

/** A made-up call and result. Nothing is run or fetched, and no link leads anywhere. */
export function hostedCall(tool: Tool, topic: Topic, random: Random): Part {
  const query = topic.keywords.join(" ");
  const subject = (topic.subjects[0] as readonly string[]).join(" ");
  const sentence = (): string => writeSentence(topic, random).join("");
  switch (tool.hosted as Kind) {
    case "web_search": {
      const sources = SITES.map(([site, lead]) => ({
        url: inertLink(site, subject),
        title: `${lead} ${subject}`,
        quote: sentence(),
      }));
      return hostedPart("web_search", query, { sources });
    }
    case "file_search": {
      const sources = ["handbook.pdf", "notes.md"].map((title) => ({ title, quote: sentence() }));
      return hostedPart("file_search", query, { sources });
    }
    case "web_fetch":
      return hostedPart("web_fetch", inertLink("www", subject), { output: sentence() });
    case "code_execution":
      return hostedPart("code_execution", asString(asObject(tool.parameters).default) ?? "print(1 + 1)", {
        output: "2\n",
      });
    case "image_generation":
      return { type: "image", pieces: splitPieces(query) };
    case "mcp": {
      const name = tool.members?.[0] ?? "search";
      const result = tool.needsApproval?.(name) ? { needsApproval: true } : { output: MCP_RESULT };
      return hostedPart("mcp", JSON.stringify({ query }), { name, server: tool.name, ...result });
    }
  }
}

export function approvedCall({ id, name, server, arguments: json }: ApprovedCall): Part {
  return hostedPart("mcp", json, { name, server, approvalId: id, output: MCP_RESULT });
}

/** What an answer can cite: what its tools found, or else the request's documents. */
export function citable(calls: readonly Part[], documents: readonly CitableDocument[] = []): Citation[] {
  const found = calls.flatMap((part) => (part.type === "hosted" ? (part.sources ?? []) : []));
  if (found.length > 0) return found;
  return documents.slice(0, MOST_CITED).map(({ title, text }, document) => {
    const start = text.slice(0, QUOTED_CHARS).toWellFormed();
    return { title, document, quote: /^.*?(?:[.!?](?=\s|$)|$)/s.exec(start)?.[0] };
  });
}

/** Gives each source a sentence of the text, and the last sentence to those that are left over. */
export function citeSentences(pieces: readonly string[], sources: readonly Citation[]): TextPart {
  if (sources.length === 0) return { type: "text", pieces };
  const sentences = [...pieces.join("").matchAll(/[^\s.][^.\n]*\.?/g)];
  const citations = sources.map((source, index) => {
    const sentence = sentences[index] ?? sentences.at(-1);
    return sentence ? { ...source, start: sentence.index, end: sentence.index + sentence[0].length } : source;
  });
  return { type: "text", pieces, citations };
}
