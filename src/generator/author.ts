import type { Citation, Part } from "../core/answer.js";
import { freshToolResults, lastUserText, type Prompt, type Tool, type ToolResult } from "../core/prompt.js";
import { Refusal } from "../support/errors.js";
import type { Random } from "../support/random.js";
import { mayHarm } from "./harm.js";
import { approvedCall, chooseHosted, citable, citeSentences, hostedCall } from "./hosted.js";
import { readLabels } from "./labels.js";
import { readLength } from "./length.js";
import { readForms, writeBlocks } from "./markdown.js";
import { splitPieces } from "./pieces.js";
import { continuePrefill } from "./prefill.js";
import { promptedSchema } from "./prompted-schema.js";
import {
  writeAnswer,
  writeFindings,
  writeHeard,
  writeReasoning,
  writeSentence,
  writeStatements,
  writeToLength,
} from "./prose.js";
import { SchemaBudget } from "./schema/budget.js";
import type { Purpose } from "./schema/inert.js";
import { sampleJson } from "./schema/sample.js";
import { chooseTools } from "./tools.js";
import { readQuote, readTopic, type Topic } from "./topic.js";

/** A schema may allow fewer values than there are choices. */
const TRIES_FOR_DISTINCT = 8;

const ANY_OBJECT = {
  type: "object",
  properties: { topic: { type: "string" }, answer: { type: "string" }, confidence: { type: "number" } },
  required: ["topic", "answer", "confidence"],
};

/** Makes up what the choices of one answer say. */
export class Author {
  private readonly question: string;
  private knownTopic: Topic | undefined;
  private budget: SchemaBudget | undefined;
  private said: Set<string> | undefined;

  constructor(
    private readonly prompt: Prompt,
    private readonly random: Random,
    /** What a rule says that the text cites. */
    private readonly cited?: readonly Citation[],
  ) {
    this.question = lastUserText(prompt);
  }

  private get topic(): Topic {
    this.knownTopic ??= readTopic(this.question);
    return this.knownTopic;
  }

  reasoning(effort: string | undefined): string[] {
    return writeReasoning(this.topic, effort, this.random);
  }

  /** Differs from what earlier calls returned, where it can. */
  content(): Part[] {
    if (this.prompt.choices === 1 || this.prompt.outputs?.includes("image")) return this.draft();
    this.said ??= new Set();
    for (let tries = 1; ; tries++) {
      const content = this.draft();
      const key = JSON.stringify(content);
      if (this.said.has(key) && tries < TRIES_FOR_DISTINCT) continue;
      this.said.add(key);
      return content;
    }
  }

  private draft(): Part[] {
    const { prompt, random } = this;
    if (prompt.readsAloud) return [{ type: "audio", pieces: splitPieces(this.question) }];
    if (prompt.transcribes) return [{ type: "text", pieces: writeHeard(prompt.transcribes.ms, random) }];
    if (prompt.outputs?.every((output) => output === "image")) return [this.image()];
    const { topic } = this;
    if (prompt.prefill && (prompt.toolChoice === "auto" || prompt.toolChoice === "none")) {
      const rest = continuePrefill(prompt.prefill, {
        json: () => this.json() ?? this.sample(ANY_OBJECT, "", "data"),
        sentence: () => writeSentence(topic, random).join(""),
        word: topic.keywords[0] as string,
      });
      return [{ type: "text", pieces: splitPieces(rest) }];
    }
    const results = freshToolResults(prompt);
    const tools = chooseTools(prompt, topic, results);
    if (tools.length > 0) return tools.map((tool) => this.call(tool));
    // The provider runs a hosted tool itself, and then goes on to answer.
    const calls =
      prompt.resumed?.approved.map(approvedCall) ??
      chooseHosted(prompt, this.question, results.length > 0).map((tool) => hostedCall(tool, topic, random));
    if (calls.some((call) => call.type === "hosted" && call.needsApproval)) return calls;
    const json = this.json();
    if (json !== undefined)
      return [...calls, { type: "text", pieces: splitPieces(json), citations: this.cited }];
    const sources = this.cited ?? citable(calls, prompt.documents);
    const text = citeSentences(this.prose(results, sources.length), sources);
    return prompt.outputs?.includes("image") ? [...calls, text, this.image()] : [...calls, text];
  }

  private image(): Part {
    return { type: "image", pieces: splitPieces(this.topic.keywords.join(" ")) };
  }

  private prose(results: readonly ToolResult[], sources: number): string[] {
    const { prompt, question, topic, random } = this;
    const [first] = prompt.messages;
    const system = first?.role === "system" ? first.text : "";
    const labels = readLabels(question) ?? readLabels(system);
    if (labels) return splitPieces(random.pick(labels));
    const length = readLength(question) ?? readLength(system);
    const isSpoken = prompt.outputs?.includes("audio");
    const isOneLine = length?.count === 1 && length.unit !== "paragraph";
    const forms = isSpoken || isOneLine ? [] : readForms(question, system);
    let opening: string[];
    if (results.length > 0) opening = writeFindings(topic, results, random);
    else if (length) opening = writeToLength(topic, length, random);
    else if (sources > 0 || isSpoken || forms.length > 0)
      opening = writeStatements(topic, sources + 1, random);
    else return writeAnswer(topic, readQuote(question), random);
    return forms.length > 0 ? opening.concat(writeBlocks(forms, question, topic, random)) : opening;
  }

  private call(tool: Tool): Part {
    const { name, parameters = {}, param, kind } = tool;
    const input =
      kind === "freeform"
        ? JSON.parse(this.sample(parameters, param, "effect", false))
        : this.sample(parameters, param, mayHarm(tool) ? "effect" : "lookup", true);
    return { type: "tool", id: "", name, pieces: splitPieces(input) };
  }

  /** The answer as JSON, if the request or its prompt asks for that. */
  private json(): string | undefined {
    const { json } = this.prompt;
    if (json?.schema !== undefined) return this.sample(json.schema, json.param, "data");
    const prompted = promptedSchema(this.prompt);
    try {
      if (prompted) return this.sample(prompted, "", "data", json !== undefined);
    } catch (error) {
      // No provider refuses a request for a schema that is only in its text.
      if (!(error instanceof Refusal)) throw error;
      this.budget = undefined;
    }
    return json && this.sample(ANY_OBJECT, json.param, "data");
  }

  private sample(schema: unknown, param: string, purpose: Purpose, mustBeObject = false): string {
    this.budget ??= new SchemaBudget();
    const { random, budget } = this;
    const topic = purpose === "effect" ? readTopic("") : this.topic;
    return sampleJson({ schema, param, mustBeObject, purpose, topic, random, budget });
  }
}
