import { plainReply } from "../../core/reply.js";
import { inputTokens } from "../../core/tokens.js";
import { checkModel } from "../admission.js";
import type { Handler } from "../protocol.js";
import { readPrompt } from "./messages/prompt.js";
import { validateCountTokens } from "./messages/request.js";

export const countTokens: Handler = (context) => {
  const { body } = context;
  if (typeof body.model === "string") checkModel(context, body.model);
  validateCountTokens(body, context);
  return () => plainReply(200, JSON.stringify({ input_tokens: inputTokens(readPrompt(body)) }));
};
