import { CREATED_BASE } from "../../../core/answer.js";
import { jsonReply } from "../../../core/reply.js";
import { inputTokens } from "../../../core/tokens.js";
import { checkModel } from "../../admission.js";
import { encryptedFor } from "../../common/parts.js";
import { refuseMissing } from "../../common/validation.js";
import type { Handler } from "../../protocol.js";
import { usageOf } from "../responses/body.js";
import { responsesCodec } from "../responses/index.js";
import { readPrompt } from "../responses/prompt.js";
import { itemsIn, listedItems } from "./items.js";
import { recall } from "./recall.js";

/** What is left of the input in tokens, as a share of it. */
const SHARE_KEPT = 0.1;

/** The user's messages, and one opaque item that stands for all the rest. */
export const compact: Handler = (context) => {
  const { body, storage, newId } = context;
  if (typeof body.model !== "string") refuseMissing("model");
  checkModel({ ...context, codec: responsesCodec }, body.model);
  const recalled = recall(body, storage);
  if (recalled?.refusal) throw recalled.refusal;
  const request = recalled?.body ?? body;
  return () => {
    const id = newId();
    const input = inputTokens(readPrompt(request));
    const kept = listedItems(
      itemsIn(request.input).filter(({ role }) => role === "user"),
      id,
    );
    const summary = {
      id: `cmp_${id}`,
      type: "compaction",
      encrypted_content: encryptedFor(id),
    };
    return jsonReply({
      id: `resp_${id}`,
      object: "response.compaction",
      created_at: CREATED_BASE,
      output: [...kept, summary],
      usage: usageOf({ input, output: Math.ceil(input * SHARE_KEPT), reasoning: 0 }),
    });
  };
};
