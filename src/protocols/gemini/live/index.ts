import { webSocket } from "../../../framing/websocket.js";
import type { Codec } from "../../codec.js";
import { asString } from "../../common/lenient.js";
import { inOrder, STREAM_ONLY } from "../../common/voice.js";
import type { Action } from "../../protocol.js";
import type { SocketProtocol } from "../../socket.js";
import type { Service } from "../body.js";
import { geminiLayout } from "../conversation-layout.js";
import { encodeTurn } from "./encode.js";
import { readSession } from "./history.js";
import { isSpoken, LiveReader, readLivePrompt } from "./reader.js";
import { LiveSession, requestIn } from "./session.js";

const LAST_EVENT = /"turnComplete":|^\{\s*"(?:toolCall|error)"/;

export function liveCodec(service: Service): Codec {
  return {
    ...STREAM_ONLY,
    format: "gemini_live",
    conversation: geminiLayout,
    usualFirstOutput: 1,
    callIdPrefix: "function-call-",
    hiddenFinishes: ["length"],
    carriesReasoning: () => true,
    // The session has checked its setup.
    validate() {},
    readPrompt: readLivePrompt,
    encodeStream: (answer, { request }) => encodeTurn(answer, isSpoken(request), service),
    reader: (context) => new LiveReader(context, service),
  };
}

export function liveActions(service: Service): Action[] {
  const socket: SocketProtocol = {
    isGreeting: ({ setupComplete }) => setupComplete !== undefined,
    readSession,
    emulation: {
      open(peer) {
        const session = new LiveSession(peer, service);
        return inOrder((message) => session.receive(message));
      },
      firstRequest: requestIn,
      isLast: ({ data }) => LAST_EVENT.test(data),
    },
  };
  // Live Music is at a path of the same form.
  const takes: Action["takes"] = (_body, { method }) => !asString(method)?.endsWith("Music");
  return [
    { method: "GET", upgrade: "websocket", usualPath: /BidiGenerateContent(?:Constrained)?$/, takes, socket },
    {
      method: "POST",
      upgrade: "websocket",
      read: (body) => ({ ...body, stream: true }),
      framing: () => webSocket,
      codec: liveCodec(service),
    },
  ];
}
