import type { Prompt } from "../../../core/prompt.js";
import type { JsonObject } from "../../../support/json.js";
import { asObject, asString } from "../../common/lenient.js";
import { STANDARD_DIALECT } from "../../dialect.js";
import { fieldsOf, listOf } from "../fields.js";
import { LiveReader, readLivePrompt } from "./reader.js";
import { requestIn, SPEECH } from "./session.js";

/** All that was said in a session. Speech has words only where they were asked for. */
export function readSession(messages: readonly JsonObject[]): Prompt {
  let request: JsonObject = {};
  const contents: JsonObject[] = [];
  let answer: LiveReader | undefined;
  /** The words of the user's spoken turn, which may come while it is being answered. */
  let speech: { text: string } | undefined;
  const speak = (): { text: string } => {
    if (!speech) {
      speech = { text: "" };
      contents.push({ role: "user", parts: [SPEECH, speech] });
    }
    return speech;
  };
  const endAnswer = (): void => {
    if (!answer) return;
    const content = answer.toPlain();
    const isWordless = listOf(content.parts).length === 0;
    contents.push(isWordless ? { role: "model", parts: [SPEECH] } : content);
    answer = undefined;
    speech = undefined;
  };
  for (const json of messages) {
    const { setup, clientContent, realtimeInput, toolResponse, serverContent, toolCall } = fieldsOf(json);
    const { text } = fieldsOf(realtimeInput);
    const { inputTranscription, modelTurn, outputTranscription, turnComplete } = asObject(serverContent);
    if (setup) request = requestIn(json);
    if (clientContent || toolResponse || text) endAnswer();
    for (const content of listOf(fieldsOf(clientContent).turns)) contents.push(content);
    if (text) contents.push({ role: "user", parts: [{ text }] });
    const results = listOf(fieldsOf(toolResponse).functionResponses);
    if (toolResponse)
      contents.push({ role: "user", parts: results.map((functionResponse) => ({ functionResponse })) });
    if (inputTranscription) speak().text += asString(asObject(inputTranscription).text) ?? "";
    if (modelTurn || outputTranscription || toolCall) {
      if (!answer && contents.at(-1)?.role !== "user") speak();
      answer ??= new LiveReader({ dialect: STANDARD_DIALECT, request });
      answer.take(json);
    }
    if (turnComplete || toolCall) endAnswer();
  }
  endAnswer();
  return readLivePrompt({ ...request, contents });
}
