import type { Answer } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import type { Checks } from "../admission.js";
import { messagesCodec } from "../anthropic/messages/index.js";
import type { Codec } from "../codec.js";
import { asArray, asObject, asString, objectsIn } from "../common/lenient.js";
import { outlineChatCodec } from "../openai/compatible.js";
import type { Action } from "../protocol.js";
import * as text from "../text/formats.js";
import { onInvoke } from "./carriage.js";
import { novaCodec } from "./nova.js";
import { invalid } from "./style.js";

/** `us.anthropic.claude-haiku-4-5-20251001-v1:0` answers as `claude-haiku-4-5-20251001`. */
function anthropicName(model: string): string {
  return model.replace(/^.*anthropic\./s, "").replace(/-v\d+:\d+$/, "");
}

function asBedrock(answer: Answer): Answer {
  return { ...answer, id: `bdrk_${answer.id}`, model: anthropicName(answer.model) };
}

function checkSources(messages: unknown): void {
  for (const [index, { content }] of objectsIn(messages).entries()) {
    for (const [position, { type, source }] of objectsIn(content).entries()) {
      if (asObject(source).type !== "url") continue;
      throw invalid(
        `messages.${index}.content.${position}.${asString(type)}.source.base64.data: URL sources are not supported`,
      );
    }
  }
}

/** What Anthropic's own API takes as headers comes in the body here. */
function validate({ anthropic_version, anthropic_beta, ...request }: JsonObject, checks?: Checks): void {
  if (checks?.provider.providerChecks) {
    if (anthropic_version === undefined) throw invalid("anthropic_version: Field required");
    checkSources(request.messages);
  }
  const headers = {
    "anthropic-version": "2023-06-01",
    "anthropic-beta": asArray(anthropic_beta).map(asString).join(),
  };
  messagesCodec.validate(request, checks && { ...checks, headers });
}

/** Anthropic's Messages, as Bedrock carries it. */
const claudeCodec = onInvoke({
  ...messagesCodec,
  usualFirstOutput: 3,
  callIdPrefix: "toolu_bdrk_",
  validate,
  encodeStream: (answer, context) => messagesCodec.encodeStream(asBedrock(answer), context),
  encodePlain: (answer, context) => messagesCodec.encodePlain(asBedrock(answer), context),
});

/** A field that its body must have, its models' names, and a field that only its body has. */
const FAMILIES: readonly [needs: string, models: RegExp, mark: string, codec: Codec][] = [
  ["prompt", /anthropic\./, "max_tokens_to_sample", onInvoke(text.claudeCodec)],
  // Whatever else a request for Claude lacks, it gets the words of Messages for that.
  ["model", /anthropic\./, "anthropic_version", claudeCodec],
  ["messages", /amazon\.nova/, "inferenceConfig", novaCodec],
  ["inputText", /titan-t/, "textGenerationConfig", onInvoke(text.titanCodec)],
  ["prompt", /meta\./, "max_gen_len", onInvoke(text.llamaCodec)],
  ["prompt", /mistral\./, "", onInvoke(text.mistralCodec)],
  ["prompt", /deepseek\./, "", onInvoke(text.deepseekCodec)],
  ["prompt", /cohere\./, "", onInvoke(text.cohereGenerateCodec)],
  ["message", /cohere\./, "chat_history", onInvoke(text.cohereMessageCodec)],
  // The newer open models take OpenAI's Chat.
  ["messages", /./, "", onInvoke(outlineChatCodec)],
];

/** Each family of models has its own body. An inference profile's ARN does not name the family. */
export const INVOKED: readonly Required<Pick<Action, "codec" | "takes">>[] = FAMILIES.map(
  ([needs, models, mark, codec]) => ({
    codec,
    takes: (body, { model = "" }) =>
      (needs === "model" || needs in body) && (mark in body || models.test(model)),
  }),
);
