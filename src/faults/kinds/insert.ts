import * as z from "zod";
import { frameOf, markerFrame } from "../../core/frame.js";
import { splitBody } from "../../framing/index.js";
import { encodeMessage, webSocket } from "../../framing/websocket.js";
import { prepend } from "../chains.js";
import { after, placedFault } from "../kind.js";
import { editFrom } from "../position.js";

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
      .describe("Adds text or bytes of your own to the body."),
  role: "insert",
  apply: (reply, { position, reached }, { raw, encoding }) =>
    editFrom(reply, position, (rest, at) => {
      // Inserted events count, for the log and for faults further on.
      const { framing } = reply;
      const data = Buffer.from(raw, encoding);
      const type = encoding === "base64" ? "binary" : "text";
      const body = framing === webSocket ? encodeMessage({ from: "server", type, data }) : data;
      const frames = splitBody(body, framing).map((bytes) =>
        frameOf(at, bytes, { isEvent: framing?.isEvent(bytes) }),
      );
      return prepend([markerFrame(at, { reached }), ...frames], rest);
    }),
});
