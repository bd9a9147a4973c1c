import { objectOf } from "../common/spelling.js";
import type { ConversationLayout } from "../conversation-layout.js";

export const OPENAI_DEFAULTS: NonNullable<ConversationLayout["makersDefaults"]> = {
  providers: ["openai", "azure"],
  models: /^(?:ft:)?(?:gpt-(?!oss)|chatgpt-|o\d)/,
  without: objectOf({
    defaults: {
      temperature: 1,
      top_p: 1,
      frequency_penalty: 0,
      presence_penalty: 0,
      parallel_tool_calls: true,
    },
  }),
};
