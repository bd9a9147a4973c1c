import { REFERRING_FIELD } from "../protocols/common/by-model.js";
import { KEYWORD_FIELD } from "../protocols/common/deltas.js";
import { lazy } from "../support/lazy.js";
import type { Secret } from "./kinds.js";
import { KnownValues } from "./known-values.js";
import { Memory } from "./memory.js";
import type { ConversationValues } from "./places.js";
import { secretsInCookies } from "./secrets.js";
import { FIELD_NAME } from "./segments.js";
import { type Said, survey } from "./survey.js";
import { looksSecret } from "./values.js";

/** The plain form, which can cross to another thread. */
export interface KnowledgeData {
  readonly remembered: readonly Secret[];
  readonly own: readonly Secret[];
  readonly spared: readonly string[];
  readonly inRequest: readonly string[];
}

interface Facts {
  readonly own: ReadonlyMap<string, Secret>;
  readonly spared: ReadonlySet<string>;
  /** The values that a replay of this request binds. */
  readonly inRequest: ReadonlySet<string>;
  readonly prompt: () => string;
}

const NO_FACTS: Facts = { own: new Map(), spared: new Set(), inRequest: new Set(), prompt: () => "" };

/** A `Cookie` line is sought by each of its values too. A pattern is sought as a pattern. */
function sought(secrets: readonly Secret[]): Secret[] {
  return secrets.flatMap(({ value, kind, origin, threads, isDoubtful }) => {
    if (kind.includes("pattern") || (origin !== "client" && !looksSecret(value))) return [];
    const secret = { value, kind, origin, threads, isDoubtful };
    return kind === "cookie" ? [secret, ...secretsInCookies(value)] : secret;
  });
}

/** The secrets of a run, and those of the one conversation at hand. It never changes. */
export class Knowledge implements ConversationValues {
  readonly values: readonly KnownValues[];

  constructor(
    private readonly memory = new Memory(),
    private readonly facts = NO_FACTS,
  ) {
    this.values = [new KnownValues([...facts.own.values()]), memory.values];
  }

  static fromData({ remembered, own, spared, inRequest }: KnowledgeData): Knowledge {
    const facts = { ...NO_FACTS, spared: new Set(spared), inRequest: new Set(inRequest) };
    return new Knowledge(new Memory(remembered), facts).owning(own);
  }

  toData(): KnowledgeData {
    const { own, spared, inRequest } = this.facts;
    return {
      remembered: this.memory.secrets,
      own: [...own.values()],
      spared: [...spared],
      inRequest: [...inRequest],
    };
  }

  readonly isOwn = (value: string): boolean => this.facts.own.has(value);
  readonly isSpared = (value: string): boolean => this.facts.spared.has(value);
  readonly isInRequest = (value: string): boolean => this.facts.inRequest.has(value);
  readonly isInPrompt = (secret: Secret): boolean =>
    this.facts.prompt().includes(secret.value) &&
    new KnownValues([secret]).find(this.facts.prompt()).length > 0;

  /** With secrets for the rest of the run. This and the next give the same object if they learn nothing. */
  remembering(secrets: readonly Secret[]): Knowledge {
    const memory = this.memory.with(sought(secrets));
    return memory === this.memory ? this : new Knowledge(memory, this.facts);
  }

  /** With more secrets of this conversation. */
  owning(secrets: readonly Secret[]): Knowledge {
    const own = new Map(this.facts.own);
    for (const secret of sought(secrets)) if (!own.has(secret.value)) own.set(secret.value, secret);
    return own.size === this.facts.own.size ? this : new Knowledge(this.memory, { ...this.facts, own });
  }

  /** With the secrets that were said, and those of the earlier turns that they refer to by an id. */
  hearing(said: readonly Said[]): Knowledge {
    const { own, spared } = survey(said, {
      known: this.values,
      patterns: [],
      isError: false,
      accepts: () => true,
    });
    const ids = new Set(said.flatMap(({ text, field }) => (REFERRING_FIELD.test(field) ? text : [])));
    const earlier = ids.size
      ? this.memory.secrets.filter(({ threads }) => threads?.some((id) => ids.has(id)))
      : [];
    const isPrompt = ({ isModels, field }: Said): boolean =>
      !isModels && field !== FIELD_NAME && !KEYWORD_FIELD.test(field);
    return new Knowledge(this.memory, {
      own: this.facts.own,
      spared: new Set(spared),
      inRequest: new Set([...this.facts.inRequest, ...own.map(({ value }) => value)]),
      prompt: lazy(() => said.flatMap((one) => (isPrompt(one) ? one.text : [])).join("\n")),
    }).owning([...own, ...earlier]);
  }

  /** The secrets that a request which refers to this one has sent too. */
  get ownSecrets(): Secret[] {
    return [...this.facts.own.values()];
  }
}
