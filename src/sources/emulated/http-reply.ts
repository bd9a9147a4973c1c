import * as z from "zod";
import { packFrames } from "../../core/frame.js";
import type { Reply } from "../../core/reply.js";
import { BYTES_ADVICE, bufferOf, bytesSchema, isWrittenBytes } from "../../core/written-bytes.js";
import { bodySchema, headersSchema, writtenReply } from "../../core/written-reply.js";
import { framingOf, splitBody } from "../../framing/index.js";
import { lazy } from "../../support/lazy.js";
import type { Call } from "../call.js";

export const httpReplySchema = lazy(() =>
  z.strictObject({
    http: z
      .strictObject({
        status: z.int().min(200).max(599).describe("The status. Default: 200."),
        headers: headersSchema().describe("The headers. Default: a content type that suits the body."),
        body: z
          .union([bytesSchema(), bodySchema().refine((body) => !isWrittenBytes(body), BYTES_ADVICE)])
          .describe(
            'Text, a value to send as JSON, or bytes: a Buffer, or { "$base64": "…" }. Default: none.',
          ),
      })
      .partial()
      .describe(
        "A whole response, for any path, with none of the provider's checks. With a stream's content type it is cut into events, which faults count.",
      ),
  }),
);

/** A rule's reply that is sent as it stands. */
export type HttpReply = z.input<ReturnType<typeof httpReplySchema>>;

/** A body whose content type is a stream's is cut into events, so that faults count those. */
export function httpReplyTo(
  { operation }: Call,
  { http: { status = 200, headers, body = "" } }: HttpReply,
): Reply {
  const reply = writtenReply(status, isWrittenBytes(body) ? bufferOf(body) : body, headers);
  const framing = framingOf(reply, operation.framing);
  const whole = reply.body.frames[0]?.source;
  if (!framing || !whole) return reply;
  const drafts = splitBody(whole, framing).map((content) => {
    return { at: 0, content, isEvent: framing.isEvent(content), tokens: 0 };
  });
  return { ...reply, framing, body: { frames: packFrames(drafts), ending: "finish" } };
}
