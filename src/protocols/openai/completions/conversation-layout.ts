import { objectOf } from "../../common/spelling.js";
import { type ConversationLayout, SINGLE_PROMPT } from "../../conversation-layout.js";
import { SAMPLING_DEFAULTS, SAMPLING_FIELDS } from "../chat/normal-form.js";
import { OPENAI_DEFAULTS } from "../defaults.js";
import { INCIDENTAL } from "../incidental.js";

export const completionsLayout: ConversationLayout = {
  ...SINGLE_PROMPT,
  incidental: INCIDENTAL,
  makersDefaults: OPENAI_DEFAULTS,
  streamOptions: ["stream_options"],
  normalForm: objectOf({
    defaults: { ...SAMPLING_DEFAULTS, best_of: 1, echo: false },
    fields: {
      ...SAMPLING_FIELDS,
      prompt: (prompt) =>
        Array.isArray(prompt) && prompt.length === 1 && typeof prompt[0] === "string" ? prompt[0] : prompt,
    },
  }),
};
