import { Refusal } from "../core/errors.js";
import { freshToolResults, lastUserText, type Prompt, type Tool } from "../core/prompt.js";
import type { Random } from "../core/random.js";
import type { Call, Content } from "./canned-reply.js";
import { mayHarm } from "./harm.js";
import { readLength } from "./length.js";
import { splitPieces } from "./pieces.js";
import { continuePrefill } from "./prefill.js";
import { promptedSchema } from "./prompted-schema.js";
import { writeAnswer, writeFindings, writeReasoning, writeSentence, writeToLength } from "./prose.js";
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
  private readonly topic: Topic;
  private budget: SchemaBudget | undefined;
  private said: Set<string> | undefined;

  constructor(
    private readonly prompt: Prompt,
    private readonly random: Random,
  ) {
    this.question = lastUserText(prompt);
    this.topic = readTopic(this.question);
  }

  reasoning(effort: string | undefined): string[] {
    return writeReasoning(this.topic, effort, this.random);
  }

  /** Differs from what earlier calls returned, where it can. */
  content(): Content {
    if (this.prompt.choices === 1) return this.draft();
    this.said ??= new Set();
    for (let tries = 1; ; tries++) {
      const content = this.draft();
      const key = JSON.stringify(content);
      if (this.said.has(key) && tries < TRIES_FOR_DISTINCT) continue;
      this.said.add(key);
      return content;
    }
  }

  private draft(): Content {
    const { prompt, topic, random } = this;
    if (prompt.prefill && (prompt.toolChoice === "auto" || prompt.toolChoice === "none")) {
      const rest = continuePrefill(prompt.prefill, {
        json: () => this.json() ?? this.sample(ANY_OBJECT, "", "data"),
        sentence: () => writeSentence(topic, random).join(""),
        word: topic.keywords[0] as string,
      });
      return { text: splitPieces(rest) };
    }
    const results = freshToolResults(prompt);
    const tools = chooseTools(prompt, topic, results);
    const calls = tools.length > 0 ? tools.map((tool) => this.call(tool)) : undefined;
    // The provider runs a hosted tool itself, and then goes on to answer.
    if (calls && tools[0]?.kind !== "hosted") return { calls };
    const json = this.json();
    if (json !== undefined) return { calls, text: splitPieces(json) };
    if (results.length > 0) return { calls, text: writeFindings(topic, results, random) };
    const [first] = prompt.turns;
    const length =
      readLength(this.question) ?? (first?.role === "system" ? readLength(first.text) : undefined);
    const text = length
      ? writeToLength(topic, length, random)
      : writeAnswer(topic, readQuote(this.question), random);
    return { calls, text };
  }

  private call(tool: Tool): Call {
    const { name, parameters = {}, param, kind } = tool;
    if (kind === "freeform")
      return { name, pieces: splitPieces(JSON.parse(this.sample(parameters, param, "effect", false))) };
    return {
      name,
      pieces: splitPieces(this.sample(parameters, param, mayHarm(tool) ? "effect" : "lookup", true)),
    };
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
