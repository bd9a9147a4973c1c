import type { SocketSession } from "../cassettes/schema.js";
import { messageFrom, promptOfSession } from "../cassettes/socket.js";
import { audioMessageOf } from "../protocols/audio-message.js";
import { deltaIn } from "../protocols/common/deltas.js";
import type { Operation } from "../protocols/operation.js";
import { withWholeAnswers } from "./conversation/whole-answers.js";
import { contentText } from "./request-view.js";
import type { AnswerView, FrameView, MessageView } from "./views.js";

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

/** In an API that we do not know: each side's texts as they are, with runs of deltas and of audio joined. */
function messagesAsSent({ messages }: SocketSession): MessageView[] {
  const views: (MessageView & { readonly isDelta: boolean })[] = [];
  for (const message of messages.map(messageFrom)) {
    const role = message.from === "client" ? "user" : "assistant";
    const isAudio = audioMessageOf(message) !== undefined;
    const delta = isAudio ? "" : deltaIn(message.data.toString());
    const last = views.at(-1);
    const isDelta = delta !== undefined;
    const view = isDelta && last?.isDelta && last.role === role ? last : { role, text: "", isDelta };
    if (view !== last) views.push(view);
    view.text += delta ?? message.data.toString();
    if (isAudio) Object.assign(view, { attachments: [{ type: "audio" }] });
  }
  return views.map(({ isDelta: _, ...view }) => view);
}

/** A whole session, as the answer to its handshake. It is not redacted. */
export function sessionView(session: SocketSession, operation: Operation): AnswerView {
  const said = withWholeAnswers(promptOfSession(session, operation)?.messages ?? []) as MessageView[];
  return said.some(({ role }) => role !== "system")
    ? { choices: [], session: said }
    : { choices: [], session: messagesAsSent(session), isGuessed: true };
}
