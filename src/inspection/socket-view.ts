import type { SocketSession } from "../cassettes/schema.js";
import { contentText } from "./request-view.js";
import type { FrameView } from "./views.js";

/** Both sides' messages, and the close. The session must be redacted already. */
export function socketFrames({ messages, close }: SocketSession): FrameView[] {
  const frames = messages.map(([at, from, content]): FrameView => {
    return {
      at,
      kind: "event",
      from,
      tokens: 0,
      text: typeof content === "string" ? content : contentText(content),
    };
  });
  if (!close) return frames;
  const { at, by: from, code, reason } = close;
  return [...frames, { at, kind: "bytes", from, tokens: 0, text: `Closed with ${code} ${reason}`.trimEnd() }];
}
