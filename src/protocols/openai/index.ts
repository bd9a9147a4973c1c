import { plainReply } from "../../core/reply.js";
import { MODELS } from "../common/models.js";
import type { Protocol } from "../protocol.js";
import { chatCodec } from "./chat/index.js";
import { completionsCodec } from "./completions/index.js";
import { embeddings } from "./embeddings.js";
import { images } from "./media/images.js";
import { AUDIO, IMAGES } from "./media/index.js";
import { JSON_SPEECH, speech, TTS } from "./media/speech.js";
import { transcription } from "./media/transcription.js";
import { moderations } from "./moderations.js";
import { REALTIME, realtimeCodec } from "./realtime/index.js";
import { responsesCodec } from "./responses/index.js";
import { responsesSocket } from "./responses/socket.js";
import { BATCHES } from "./stored/batches.js";
import { compact } from "./stored/compact.js";
import { CONVERSATIONS } from "./stored/conversations.js";
import { FILES } from "./stored/files.js";
import { recall } from "./stored/recall.js";
import { INPUT_TOKENS, STORED_RESPONSES } from "./stored/responses.js";
import { VECTOR_STORES } from "./stored/vector-stores.js";
import { openaiStyle } from "./style.js";

export const openaiProtocol = {
  styles: { openai: openaiStyle },
  codecs: {
    chat: chatCodec,
    responses: responsesCodec,
    completions: completionsCodec,
    realtime: realtimeCodec,
    speech,
    transcription,
    images,
  },
  endpoints: {
    chat: [{ method: "POST", usualPath: /\/chat\/completions$/, codec: chatCodec }],
    responses: [
      { method: "POST", usualPath: /\/responses$/, codec: responsesCodec, recall },
      { method: "GET", upgrade: "websocket", usualPath: /\/responses$/, socket: responsesSocket },
    ],
    realtime: REALTIME,
    stored_responses: STORED_RESPONSES,
    input_tokens: INPUT_TOKENS,
    compact: [{ method: "POST", handle: compact }],
    vector_stores: VECTOR_STORES,
    // The Agents SDK sends its traces here unless it is told not to.
    traces: [{ method: "POST", isTelemetry: true, handle: () => () => plainReply(204, "") }],
    conversations: CONVERSATIONS,
    // The path that ends in /usage/completions is a usage report.
    completions: [{ method: "POST", usualPath: /(?<!\/usage)\/completions$/, codec: completionsCodec }],
    embeddings: [{ method: "POST", handle: embeddings }],
    moderations: [{ method: "POST", handle: moderations }],
    audio: AUDIO,
    json_speech: [JSON_SPEECH],
    tts: [TTS],
    images: IMAGES,
    files: FILES,
    batches: BATCHES,
    models: MODELS,
  },
} satisfies Protocol;
