import * as z from "zod";
import { frameOf, markerFrame } from "../../core/frame.js";
import { isEventFrame } from "../../framing/sse.js";
import { prepend } from "../chains.js";
import { after, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

const AFTER_BLANK_LINE = /(?<=\n\r?\n)/;

export const insert = placedFault({
  schema: () =>
    z
      .strictObject({
        type: z.literal("insert"),
        after: after(),
        raw: z.string().min(1).describe("What to send, exactly as given."),
        encoding: z
          .enum(["utf8", "base64"])
          .optional()
          .describe("How `raw` spells its bytes. Default: utf8."),
      })
      .refine(({ raw, encoding }) => encoding !== "base64" || z.base64().safeParse(raw).success, {
        path: ["raw"],
        error: "is not base64",
      })
      .describe("Any bytes."),
  role: "insert",
  apply: (reply, { position, reached }, { raw, encoding }) =>
    editFrom(reply, position, (rest, at) => {
      // Inserted events count, for the log and for faults further on.
      const frames = Buffer.from(raw, encoding)
        .toString("latin1")
        .split(AFTER_BLANK_LINE)
        .map((text) =>
          frameOf(at, Buffer.from(text, "latin1"), { isEvent: reply.isStream && isEventFrame(text) }),
        );
      return prepend([markerFrame(at, { reached }), ...frames], rest);
    }),
});
