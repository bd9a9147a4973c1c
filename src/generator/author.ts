import { freshToolResults, lastUserText, type Prompt } from "../core/prompt.js";
import type { Random } from "../core/random.js";
import type { Content } from "./canned-reply.js";
import { readLength } from "./length.js";
import { splitPieces } from "./pieces.js";
import { writeAnswer, writeFindings, writeReasoning, writeToLength } from "./prose.js";
import { SchemaBudget } from "./schema/budget.js";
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

  reasoning(): string[] {
    return writeReasoning(this.topic, this.prompt.effort, this.random);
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
    const results = freshToolResults(prompt);
    const answered = results.map(({ name }) => name);
    const calls = chooseTools(prompt, topic, answered).map(({ name, parameters, param }) => ({
      name,
      pieces: this.json(parameters ?? {}, param, true),
    }));
    if (calls.length > 0) return { calls };
    if (prompt.json) return { text: this.json(prompt.json.schema ?? ANY_OBJECT, prompt.json.param, false) };
    if (results.length > 0) return { text: writeFindings(topic, results, random) };
    const [first] = prompt.turns;
    const length =
      readLength(this.question) ?? (first?.role === "system" ? readLength(first.text) : undefined);
    if (length) return { text: writeToLength(topic, length, random) };
    return { text: writeAnswer(topic, readQuote(this.question), random) };
  }

  private json(schema: unknown, param: string, mustBeObject: boolean): string[] {
    this.budget ??= new SchemaBudget();
    const { topic, random, budget } = this;
    return splitPieces(sampleJson({ schema, param, mustBeObject, topic, random, budget }));
  }
}
