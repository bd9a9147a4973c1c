import type { IncomingHttpHeaders } from "node:http";
import { type Marker, markerFrame } from "../../core/frame.js";
import { mapFrames, prepend } from "../chains.js";
import { wholeFault, wholeSchema } from "../kind.js";

const ACCEPTS_GZIP = /(?:\bgzip|\*)(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/i;
const NEXT_WRITE: Marker = { pause: { ms: 0, heartbeats: false } };

export const acceptsGzip = (headers: IncomingHttpHeaders = {}): boolean =>
  ACCEPTS_GZIP.test(headers["accept-encoding"] ?? "");

export const gzip = wholeFault({
  schema: () =>
    wholeSchema(
      "gzip",
      "Compresses the body with gzip, and flushes it after each event, if the request accepts gzip.",
    ),
  stage: "framing",
  isHarmless: true,
  apply(reply, { reached, headers }) {
    // No provider sends it to a client that does not ask for it.
    if (!acceptsGzip(headers)) return reply;
    // A live body that is still encoded is one that could not be read.
    if (reply.headers["content-encoding"] || reply.status === 204 || reply.status === 304) return reply;
    const apart = mapFrames(reply.body, (frame) =>
      frame.isEvent ? { ...frame, marker: frame.marker ?? NEXT_WRITE } : frame,
    );
    return {
      ...reply,
      headers: { ...reply.headers, "content-encoding": "gzip" },
      isGzipped: true,
      body: prepend([markerFrame(reply.headAt, { reached })], apart),
    };
  },
});
