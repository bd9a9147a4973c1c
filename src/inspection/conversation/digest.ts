import { LRUCache } from "lru-cache";
import { conversationOf } from "../../cassettes/overview.js";
import type { Prompt } from "../../core/prompt.js";
import { promptText } from "../../core/prompt-summary.js";
import type { StoredRequest } from "../../core/request.js";
import type { Resolved } from "../../providers/registry.js";
import type { Redactor } from "../../redaction/redactor.js";
import { fingerprint } from "../../support/fingerprint.js";
import { bodyText } from "../request-view.js";
import type { Reading } from "../response-view.js";
import type { AttemptView, MessageView } from "../views.js";
import { withWholeAnswers } from "./whole-answers.js";

/** Characters. Past this, old messages are only no longer shared with new requests. */
const POOL_SIZE = 32 * 1024 * 1024;
const LONGEST_ID = 200;

export interface DigestedMessage {
  readonly key: number;
  readonly view: MessageView;
}

/** One try at getting an answer: a logged request, or a take. */
export interface DigestedAttempt {
  readonly view: AttemptView;
  /** Whether a fault kept the answer from the client, and so left it for a retry. */
  readonly isWithheld: boolean;
  /** Set if tokentape itself turned the request down, as it would again. */
  readonly isRefused: boolean;
  /** How a recording broke off, as the fault that does the same. */
  readonly breakage?: "disconnect" | "reset" | "truncate" | undefined;
  /** The response as it was before any fault. */
  response(): Promise<Reading>;
}

/** What is kept of a request, redacted, to list it, find it and place it in a conversation. */
export interface Digest {
  readonly id: string;
  /** A conversation stays within one scope, or one folder. */
  readonly group: string;
  readonly provider: string;
  readonly method: string;
  readonly path: string;
  readonly model: string;
  readonly prompt: string;
  readonly tools: readonly string[];
  readonly system: readonly DigestedMessage[];
  /** All but the system's, which apps often change as they go. */
  readonly messages: readonly DigestedMessage[];
  /** For each of those, a hash of the group and the messages up to it. */
  readonly prefixes: readonly number[];
  /** The body's own short texts. One may be the id of the response that it carries on from. */
  readonly references: readonly string[];
  /** The id of the conversation that the provider keeps for it, if it does. */
  readonly storedIn: string | undefined;
  attempts: readonly DigestedAttempt[];
  /** Of a recorded turn: all its takes, and not only those that one run gets. */
  takes?: readonly AttemptView[];
}

/** When it was sent or recorded. `NaN` if a cassette does not say. */
export function timeOf({ attempts }: Digest): number {
  return Date.parse(attempts[0]?.view.startedAt ?? "");
}

/** Makes digests. An agent resends its whole history each time, so each message is redacted and held once. */
export class Digester {
  private readonly pool = new LRUCache<number, DigestedMessage>({
    maxSize: POOL_SIZE,
    sizeCalculation: ({ view }) => JSON.stringify(view).length,
  });

  /** `known` is the prompt with the history that the server has stored for it, if there is any. */
  digest(
    id: string,
    group: string,
    { request, operation }: Resolved<{ request: StoredRequest }>,
    redactor: Redactor,
    known?: Prompt,
  ): Digest {
    const { body, model = "" } = operation;
    const prompt = known ?? conversationOf(operation);
    const all = prompt?.messages.length
      ? withWholeAnswers(prompt.messages).map((message) =>
          this.share(message, () => redactor.value(message) as MessageView),
        )
      : [
          this.share(request, () => ({
            role: "request",
            text: request.upgrade ? "A WebSocket opens." : bodyText(redactor.request(request), redactor),
          })),
        ];
    const messages = all.filter(({ view }) => view.role !== "system");
    let hash = fingerprint(group);
    return {
      ...{ id, group, method: request.method, messages, attempts: [] },
      provider: redactor.text(request.provider),
      path: redactor.text(request.path),
      model: redactor.text(model),
      prompt: prompt
        ? (messages.findLast(({ view }) => view.role === "user" && view.text)?.view.text ?? "")
        : redactor.text(promptText(undefined, body)),
      tools: prompt?.tools.map(({ name }) => redactor.text(name)) ?? [],
      storedIn: prompt?.conversation,
      system: all.filter(({ view }) => view.role === "system"),
      prefixes: messages.map(({ key }) => {
        hash = fingerprint([hash, key]);
        return hash;
      }),
      references: Object.values(body).filter(
        (value): value is string => typeof value === "string" && value.length <= LONGEST_ID,
      ),
    };
  }

  private share(source: unknown, viewOf: () => MessageView): DigestedMessage {
    const key = fingerprint(source);
    const message = this.pool.get(key) ?? { key, view: viewOf() };
    this.pool.set(key, message);
    return message;
  }
}
