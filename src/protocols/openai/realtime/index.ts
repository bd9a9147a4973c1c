import { PROTOCOL_HEADER } from "../../../core/socket.js";
import { webSocket } from "../../../framing/websocket.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { checkModel } from "../../admission.js";
import type { Codec } from "../../codec.js";
import { refuseMissing, reject } from "../../common/validation.js";
import { inOrder, STREAM_ONLY } from "../../common/voice.js";
import type { Action, Handler } from "../../protocol.js";
import type { Receiver, SocketPeer, SocketProtocol } from "../../socket.js";
import { responsesLayout } from "../responses/conversation-layout.js";
import { openaiStyle } from "../style.js";
import { createClientSecret, settingsOfKey } from "./client-secrets.js";
import { encodeStream } from "./encode.js";
import { readSession } from "./history.js";
import { readPrompt, spokenMs } from "./prompt.js";
import { RealtimeReader } from "./reader.js";
import { RealtimeSession } from "./session.js";
import { newSession, withChanges } from "./settings.js";
import { encodeTranscript, TranscriptReader } from "./transcription.js";

const NO_WEBRTC = "tokentape does not emulate WebRTC or SIP calls. Connect to the Realtime API by WebSocket.";
const NO_BETA =
  "tokentape emulates the current Realtime API, and not its beta. Leave out OpenAI-Beta: realtime=v1, and make keys with /realtime/client_secrets.";
const LAST_EVENT =
  /"type":\s*"(?:response\.done|conversation\.item\.input_audio_transcription\.(?:completed|failed))"/;

export const realtimeCodec: Codec = {
  ...STREAM_ONLY,
  format: "realtime",
  conversation: { ...responsesLayout, clientIds: ["input.*.id", "previous_item_id"] },
  usualFirstOutput: 5,
  callIdPrefix: "call_",
  carriesReasoning: () => false,
  // The session has checked each part as it came.
  validate() {},
  liftsContext: ({ truncation }) => truncation !== "disabled",
  readPrompt,
  encodeStream,
  reader: (context) => new RealtimeReader(context),
};

const transcriptionCodec: Codec = {
  ...realtimeCodec,
  usualFirstOutput: 1,
  hiddenFinishes: ["length", "content_filter"],
  readPrompt: (request) => ({ ...readPrompt(request), transcribes: { ms: spokenMs(request) } }),
  encodeStream: encodeTranscript,
  reader: (context) => new TranscriptReader(context),
};

function open(peer: SocketPeer): Receiver {
  const { handshake, headers, provider, storage } = peer;
  const { model, deployment, intent, call_id: call } = handshake.query ?? {};
  if (call) reject(NO_WEBRTC, "call_id");
  if (/realtime[=-]v1/.test(`${headers["openai-beta"]} ${headers[PROTOCOL_HEADER]}`))
    reject(NO_BETA, undefined, "beta_api_shape_disabled");
  const given = settingsOfKey(peer.apiKey, storage);
  const type = given.type ?? intent;
  const name =
    type === "transcription" ? undefined : `${deployment ?? model ?? given.model ?? refuseMissing("model")}`;
  if (name) checkModel({ provider, style: openaiStyle }, name);
  const settings = withChanges(newSession(type, `sess_${peer.newId().slice(0, 21)}`, name), {
    ...given,
    model: name,
  });
  const session = new RealtimeSession(peer, settings);
  return inOrder((message) => session.receive(message));
}

const socket: SocketProtocol = {
  isGreeting: ({ type }) => type === "session.created" || type === "session.updated",
  readSession,
  emulation: { open, isLast: ({ data }) => LAST_EVENT.test(data) },
};

const refusing =
  (message: string): Handler =>
  () => {
    throw new Refusal(400, message);
  };

const turn: Action = {
  method: "POST",
  upgrade: "websocket",
  read: (body: JsonObject) => ({ ...body, stream: true }),
  framing: () => webSocket,
};

export const REALTIME: readonly Action[] = [
  {
    method: "GET",
    upgrade: "websocket",
    usualPath: /\/realtime$/,
    read: (_body, _params, { query }) => ({ model: query?.deployment ?? query?.model }),
    socket,
  },
  { ...turn, takes: ({ type }) => type === "transcription", codec: transcriptionCodec },
  { ...turn, codec: realtimeCodec },
  { method: "POST", suffix: "/client_secrets", handle: createClientSecret },
  ...["", "/calls", "/calls/{id}/{action}"].map((suffix) => ({
    method: "POST",
    suffix,
    takesAnyBody: true,
    handle: refusing(NO_WEBRTC),
  })),
  ...["/sessions", "/transcription_sessions"].map((suffix) => ({
    method: "POST",
    suffix,
    handle: refusing(NO_BETA),
  })),
];
