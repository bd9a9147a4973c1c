import * as z from "zod";
import { packFrames } from "../../core/frame.js";
import { lazy } from "../../core/lazy.js";
import type { HeaderMap, Reply } from "../../core/reply.js";
import { bodySchema, headersSchema, writtenReply } from "../../core/written-reply.js";
import { framingOf, splitBody } from "../../framing/index.js";
import type { Call } from "../call.js";

export const httpReplySchema = lazy(() =>
  z.strictObject({
    http: z
      .strictObject({
        status: z.int().min(200).max(599).describe("Default: 200."),
        headers: headersSchema(),
        body: z.union([z.instanceof(Buffer), bodySchema()]).describe("Text, or a value to send as JSON."),
      })
      .partial()
      .describe("A whole response, for any path."),
  }),
);

/** A rule's reply that is sent as it stands. */
export interface HttpReply {
  readonly http: {
    readonly status?: number | undefined;
    readonly headers?: HeaderMap | undefined;
    /** Text, bytes, or a value to send as JSON. */
    readonly body?: string | object | undefined;
  };
}

/** A body whose content type is a stream's is cut into events, so that faults count those. */
export function httpReplyTo(
  { operation }: Call,
  { http: { status = 200, headers, body = "" } }: HttpReply,
): Reply {
  const reply = writtenReply(status, body, headers);
  const framing = framingOf(reply, operation.framing);
  const whole = reply.body.frames[0]?.source;
  if (!framing || !whole) return reply;
  const drafts = splitBody(whole, framing).map((content) => {
    return { at: 0, content, isEvent: framing.isEvent(content), tokens: 0 };
  });
  return { ...reply, framing, body: { frames: packFrames(drafts), ending: "finish" } };
}
