import { frameOf } from "../../core/frame.js";
import { namedEvent } from "../../protocols/common/events.js";
import { mapFrames } from "../chains.js";
import { jsonEventOf, type Quirk } from "./rewrite.js";

export const eventAfterEnd: Quirk = {
  description: "One more event after the terminal one, as OpenAI sends response.rate_limits.updated.",
  formats: ["responses"],
  apply(reply, { reached }) {
    let events = 0;
    const body = mapFrames(reply.body, (frame) => {
      if (frame.isEvent) events++;
      const { type, sequence_number: last } = jsonEventOf(frame, reply.framing) ?? {};
      if (type !== "response.completed" && type !== "response.incomplete") return frame;
      const event = namedEvent({
        type: "response.rate_limits.updated",
        sequence_number: typeof last === "number" ? last + 1 : undefined,
        rate_limits: [],
      });
      return [
        frame,
        frameOf(frame.at, reply.framing.encode(event, events), { isEvent: true, marker: { reached } }),
      ];
    });
    return { ...reply, body };
  },
};
