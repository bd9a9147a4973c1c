import { parseEvents } from "../../src/framing/sse.js";
import { post } from "./http.js";

/** Posts, and reads the whole reply: `json` if it is plain, `events` (parsed, [DONE] aside) if a stream. */
export async function exchange(url, body, key = "test") {
  const response = await post(url, body, { headers: { authorization: `Bearer ${key}` } });
  const text = await response.text();
  const isStream = response.headers.get("content-type").includes("event-stream");
  const frames = isStream ? parseEvents(text).filter(({ data }) => data !== "[DONE]") : [];
  return {
    status: response.status,
    source: response.headers.get("x-tokentape-source"),
    text,
    json: isStream ? undefined : JSON.parse(text),
    names: frames.map(({ event }) => event),
    events: frames.map(({ data }) => JSON.parse(data)),
  };
}

export const DONE = /\n\ndata: \[DONE\]\n\n$/;

export const refusalOf = (param) => ({
  status: 400,
  json: { error: { type: "invalid_request_error", param } },
});
