import { isDeepStrictEqual } from "node:util";
import { bytesOf, type Frame, markerFrame } from "../../core/frame.js";
import { replaceEvents } from "../events.js";
import { needsStream, placedFault, placedSchema } from "../kind.js";

export const swap = placedFault({
  schema: () => placedSchema("swap", "Sends two neighbouring events in the wrong order."),
  role: "edit",
  objection: needsStream,
  apply: (reply, { position, reached }) =>
    replaceEvents(reply, position, 2, (span, framing) => {
      const [first] = span;
      const second = span.at(-1) as Frame;
      if (isDeepStrictEqual(framing.decode(bytesOf(first)), framing.decode(bytesOf(second)))) return span;
      return [...span.slice(1, -1), markerFrame(second.at, { reached }), second, { ...first, at: second.at }];
    }),
});
