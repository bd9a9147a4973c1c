import { post } from "../support/http.js";

export const user = (content = "Hi") => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const text = (words, more = {}) => ({ type: "text", text: words, ...more });
export const closed = (properties, more = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
  ...more,
});

const ENDPOINTS = {
  chat: ["/openai/v1/chat/completions", { model: "gpt-4o", messages: [user()] }],
  responses: ["/openai/v1/responses", { model: "gpt-4o", input: "Hi" }],
  completions: ["/openai/v1/completions", { model: "gpt-3.5-turbo-instruct", prompt: "Hi" }],
  embeddings: ["/openai/v1/embeddings", { model: "text-embedding-3-small", input: "Hi" }],
  moderations: ["/openai/v1/moderations", { input: "Hi" }],
  input_tokens: ["/openai/v1/responses/input_tokens", { model: "gpt-4o", input: "Hi" }],
  messages: ["/anthropic/v1/messages", { model: "claude-sonnet-4-5", max_tokens: 2000, messages: [user()] }],
  count_tokens: ["/anthropic/v1/messages/count_tokens", { model: "claude-sonnet-4-5", messages: [user()] }],
};

/** Sends the smallest valid request to an endpoint, with these fields changed. */
export async function send({ url }, endpoint, fields = {}, headers = {}) {
  const [path, base] = ENDPOINTS[endpoint];
  const response = await post(
    url + path,
    { ...base, ...fields },
    { headers: { "anthropic-version": "2023-06-01", ...headers } },
  );
  const body = await response.text();
  const json = fields.stream && response.ok ? undefined : JSON.parse(body);
  return { status: response.status, headers: Object.fromEntries(response.headers), body, json };
}
