import { plainReply } from "../../core/reply.js";
import { inputTokens } from "../../core/tokens.js";
import { checkModel } from "../admission.js";
import { asObject } from "../common/lenient.js";
import type { Handler } from "../protocol.js";
import { formatBody, type Service, textTokens } from "./body.js";
import { fieldsOf } from "./fields.js";
import { readPrompt } from "./prompt.js";
import { validate } from "./request.js";

export function countTokens(service: Service): Handler {
  return (context) => {
    checkModel(context, String(context.body.model));
    const request = asObject(fieldsOf(context.body).generateContentRequest ?? context.body);
    validate(request);
    const prompt = readPrompt(request);
    const totalTokens = inputTokens(prompt);
    const characters = prompt.messages.reduce((sum, { text }) => sum + text.replace(/\s/g, "").length, 0);
    const body = {
      totalTokens,
      totalBillableCharacters: service === "vertex" ? characters : undefined,
      promptTokensDetails: textTokens(totalTokens),
    };
    return () => plainReply(200, formatBody(body));
  };
}
