/**
 * The fields, in any API that we know, that say what is asked and not how to answer it, besides a format's
 * own messages. Some hold the text, and some name one that the provider keeps.
 */
export const QUESTION_FIELDS: ReadonlySet<unknown> = new Set([
  "cachedContent",
  "cached_content",
  "container",
  "content",
  "contents",
  "context",
  "conversation",
  "documents",
  "images",
  "input",
  "inputText",
  "instances",
  "messages",
  "prediction",
  "previous_response_id",
  "prompt",
  "promptVariables",
  "query",
  "requests",
  "suffix",
  "texts",
]);
