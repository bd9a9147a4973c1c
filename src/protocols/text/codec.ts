// The formats that take a prompt and give back a text. Each is a few templates, which serve to write it and to read it.

import type { Answer, Finish } from "../../core/answer.js";
import { piecesOfType } from "../../core/answer.js";
import type { Message, Prompt } from "../../core/prompt.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Codec, Decoded } from "../codec.js";
import { SLOT } from "../common/events.js";
import { uuidFrom, withExtraFields } from "../common/extra-fields.js";
import { asNumber, asString, errorMessage } from "../common/lenient.js";
import { Pieces, textParts } from "../common/pieces.js";
import { barePrompt, readCount, readStop } from "../common/prompt.js";
import { finishNamed, scriptedCodec } from "../common/scripted-codec.js";
import { refuseMissing } from "../common/validation.js";
import { SINGLE_PROMPT } from "../conversation-layout.js";

export interface TextFormat {
  /** Has `{prompt}`, and may have `{limit}`, `{stop}` and `{system}`. */
  readonly request: JsonObject;
  /** The messages between the system prompt and the prompt. */
  history?(request: JsonObject): Message[];
  readonly finishes: Partial<Record<Finish, string>> & { readonly stop: string };
  /** Has `{text}` and `{reason}`, and may have `{id}`, `{uuid}`, `{model}`, `{prompt}`, `{input}` and `{output}`. */
  readonly body: JsonObject;
  readonly first?: JsonObject;
  /** The events of a stream. `delta` defaults to `body`, and `last` to `delta`. `{body}` is the whole body. */
  readonly delta?: JsonObject;
  readonly last?: JsonObject;
  readonly nameField?: string;
}

/** What a value has where its template has placeholders. */
function valuesIn(template: unknown, value: unknown, found: JsonObject = {}): JsonObject {
  if (value == null) return found;
  if (typeof template === "string" && template.startsWith("{")) found[template.slice(1, -1)] ??= value;
  else if (typeof template === "object" && template)
    for (const [key, inner] of Object.entries(template)) valuesIn(inner, (value as JsonObject)[key], found);
  return found;
}

const UNKNOWN = { reason: null, input: null, output: null };

const fill = (template: JsonObject, values: JsonObject): JsonObject =>
  withExtraFields({}, template, () => values);

export function textCodec(format: TextFormat): Codec {
  const { body: plain, delta = plain, last = delta, first, finishes } = format;
  const promptField = Object.keys(format.request).find((key) => format.request[key] === "{prompt}") as string;

  function readPrompt(request: JsonObject): Prompt {
    const { system, prompt, limit, stop } = valuesIn(format.request, request);
    const instructions: Message[] = typeof system === "string" ? [{ role: "system", text: system }] : [];
    return {
      ...barePrompt(request, [
        ...instructions,
        ...(format.history?.(request) ?? []),
        { role: "user", text: asString(prompt) ?? "" },
      ]),
      maxTokens: readCount(limit),
      stop: readStop(stop),
    };
  }

  function bodyOf({ id, model, choices: [choice], usage }: Answer, request: JsonObject): JsonObject {
    const text = new Pieces(piecesOfType(choice?.parts ?? [], "text"));
    const reason = finishes[choice?.finish ?? "stop"] ?? finishes.stop;
    return fill(plain, {
      ...usage,
      id,
      uuid: uuidFrom(id),
      model,
      prompt: request[promptField],
      text,
      reason,
    });
  }

  function decodePlain(body: JsonObject): Decoded {
    const { id, uuid, model, text, reason, input, output } = valuesIn(plain, body);
    const choice = { parts: textParts("text", text), finish: finishNamed(finishes, reason) };
    return {
      id: asString(id ?? uuid),
      model: asString(model),
      choices: (text ?? reason) === undefined ? [] : [{ ...choice, finishReason: asString(reason) }],
      usage: typeof output === "number" ? { input: asNumber(input) ?? 0, output, reasoning: 0 } : undefined,
      error: errorMessage(body.error),
    };
  }

  return scriptedCodec({
    format: "text",
    conversation: { ...SINGLE_PROMPT, messages: promptField },
    usualFirstOutput: first ? 2 : 1,
    callIdPrefix: undefined,
    hiddenFinishes: finishes.content_filter ? [] : ["content_filter"],
    carriesReasoning: () => false,
    nameField: format.nameField ?? "",
    validate: (request) =>
      typeof request[promptField] === "string" ||
      format.history?.(request).length ||
      refuseMissing(promptField),
    readPrompt,
    bodyOf,
    decodePlain,
    *steps(body) {
      const values = valuesIn(plain, body);
      if (first) yield [fill(first, values)];
      yield [fill(delta, { ...values, ...UNKNOWN, text: SLOT }), values.text];
    },
    lastEvent: (body) => fill(last, { ...valuesIn(plain, body), text: "", body }),
    failureEvent: ({ message, errorType = "api_error" }) => ({
      type: "error",
      error: { type: errorType, message },
    }),
    absorb(draft, event) {
      const { text, body, ...told } = valuesIn(last, event, valuesIn(delta, event, valuesIn(first, event)));
      const values = { ...valuesIn(plain, draft.body), ...told };
      draft.say(values, "text", text);
      draft.body = { ...fill(plain, values), ...(isObject(body) && body) };
      draft.error = errorMessage(event.error);
      draft.isWhole = told.reason !== undefined;
    },
  });
}
