import { GoogleGenAI } from "@google/genai";
import { RealtimeAgent, RealtimeSession, tool } from "@openai/agents/realtime";
import * as z from "zod";
import { tone } from "../../src/media/tone.js";
import { connect, urlOf } from "./support.js";

export const silence = (ms, rate = 24_000) => Buffer.alloc((2 * rate * ms) / 1000);
export const utterance = (ms = 400, rate = 24_000) => Buffer.concat([tone(ms, rate), silence(600, rate)]);

export function chunksOf(bytes, size) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
}

/** Messages as they come. `next` gives the first unread one that fits, and rejects once there can be none. */
export function inbox() {
  const all = [];
  let read = 0;
  let failure: Error;
  let wake = () => {};
  return {
    all,
    add(message) {
      all.push(message);
      wake();
    },
    fail(reason) {
      failure ??= new Error(reason);
      wake();
    },
    async next(fits) {
      for (;;) {
        while (read < all.length) if (fits(all[read++])) return all[read - 1];
        if (failure) throw failure;
        await new Promise<void>((resolve) => (wake = resolve));
      }
    },
  };
}

/** A bare client of the Realtime API. */
export async function realtimeClient(tape, settings = undefined, url = urlOf(tape), options = {}) {
  const client = await connect(url, options);
  const { all, add, fail, next } = inbox();
  for (const message of client.got) add(JSON.parse(message));
  client.socket
    .on("message", (data) => add(JSON.parse(`${data}`)))
    .on("close", (code) => fail(`closed with ${code}`));
  const until = (type) => next((event) => event.type === type);
  const send = (type, fields = {}) => client.send({ type, ...fields });
  if (settings) {
    send("session.update", { session: { type: "realtime", ...settings } });
    await until("session.updated");
  }
  return {
    ...client,
    events: all,
    until,
    send,
    say(text, response = undefined) {
      send("conversation.item.create", {
        item: { type: "message", role: "user", content: [{ type: "input_text", text }] },
      });
      send("response.create", { response });
    },
    speak(bytes, size = 960) {
      for (const chunk of chunksOf(bytes, size))
        send("input_audio_buffer.append", { audio: chunk.toString("base64") });
    },
    audio: () =>
      Buffer.concat(
        all.flatMap(({ type, delta }) =>
          type === "response.output_audio.delta" ? Buffer.from(delta, "base64") : [],
        ),
      ),
  };
}

export const SCRIPT = [
  {
    transcript: "What is the weather in Paris?",
    toolCalls: [{ name: "weather", arguments: { city: "Paris" } }],
  },
  "It is sunny in Paris, and it will stay so for all of this week and most of the next.",
  { transcript: "Thank you, that will do.", text: "You are welcome." },
];

/** A voice agent on the Agents SDK, which speaks over the second answer. It raises whatever goes wrong. */
export async function agentCall(tape) {
  const cities = [];
  const weather = tool({
    name: "weather",
    description: "The weather in a city.",
    parameters: z.object({ city: z.string() }),
    execute: ({ city }) => cities.push(city) && "sunny",
  });
  const session = new RealtimeSession(new RealtimeAgent({ name: "Forecaster", tools: [weather] }), {
    transport: "websocket",
    tracingDisabled: true,
  });
  const { all, add, fail, next } = inbox();
  const speak = () => session.sendAudio(new Uint8Array(utterance()).buffer);
  const answered = async () => {
    const { response } = await next(({ type }) => type === "response.done");
    if (/failed|incomplete/.test(response.status)) throw new Error(response.status);
    return response;
  };
  session.on("transport_event", add).on("error", ({ error }) => fail(JSON.stringify(error)));
  session.transport.on("connection_change", (status) => status === "disconnected" && fail(status));
  try {
    await session.connect({ apiKey: "test", url: urlOf(tape) });
    await next(({ type }) => type === "session.updated");
    speak();
    await answered();
    const start = await next(
      ({ type }) => type === "response.output_audio.delta" || type === "response.done",
    );
    if (start.response) throw new Error("nothing was said");
    speak();
    await answered();
    const last = await answered();
    // Whatever the SDK has sent by now is answered before this.
    session.transport.sendEvent({ type: "input_audio_buffer.clear" });
    await next(({ type }) => type === "input_audio_buffer.cleared");
    const heard = all.flatMap(({ type, transcript }) =>
      type.endsWith("transcription.completed") ? transcript : [],
    );
    return {
      result: { cities, heard, said: last.output[0].content[0].transcript },
      events: all,
      history: session.history,
    };
  } finally {
    session.close();
  }
}

/** A session of `@google/genai`. `turn` gives the messages up to the end of a turn, or its calls. */
export async function liveClient({ url }, config = {}, options = {}) {
  const { all, add, fail, next } = inbox();
  const baseUrl = `${url}/${options.vertexai ? "vertex" : "gemini"}`;
  const ai = new GoogleGenAI({
    apiKey: "test",
    ...options,
    httpOptions: { baseUrl, ...options.httpOptions },
  });
  const session = await new Promise((resolve, reject) => {
    const onclose = ({ code, reason }) => {
      fail(`${code} ${reason}`);
      reject(new Error(`${code} ${reason}`));
    };
    ai.live
      .connect({ model: "gemini-live-2.5-flash-preview", config, callbacks: { onmessage: add, onclose } })
      .then(resolve, reject);
  });
  return {
    session,
    messages: all,
    next,
    speak(bytes = utterance(400, 16_000), size = 640) {
      for (const chunk of chunksOf(bytes, size))
        session.sendRealtimeInput({
          audio: { data: chunk.toString("base64"), mimeType: "audio/pcm;rate=16000" },
        });
    },
    async turn() {
      const messages = [];
      await next(
        (message) => messages.push(message) && (message.toolCall || message.serverContent?.turnComplete),
      );
      return messages;
    },
  };
}

export const wordsIn = (messages, field = "outputTranscription") =>
  messages.map(({ serverContent }) => serverContent?.[field]?.text ?? "").join("");

export const LIVE_CONFIG = {
  responseModalities: ["AUDIO"],
  inputAudioTranscription: {},
  outputAudioTranscription: {},
  tools: [
    {
      functionDeclarations: [
        { name: "weather", parameters: { type: "OBJECT", properties: { city: { type: "STRING" } } } },
      ],
    },
  ],
};

/** The same call on Gemini Live. */
export async function liveCall(tape) {
  const { session, messages, next, speak, turn } = await liveClient(tape, LIVE_CONFIG);
  const answered = async () => {
    const all = await turn();
    if (all.at(-1).serverContent?.turnCompleteReason) throw new Error("filtered");
    return all;
  };
  try {
    speak();
    const [{ id, name, args }] = (await answered()).at(-1).toolCall.functionCalls;
    session.sendToolResponse({ functionResponses: { id, name, response: { output: "sunny" } } });
    const start = await next(({ serverContent }) => serverContent?.modelTurn || serverContent?.turnComplete);
    if (!start.data) throw new Error("nothing was said");
    speak();
    await answered();
    const said = wordsIn(await answered());
    const heard = messages.flatMap(({ serverContent }) => serverContent?.inputTranscription?.text ?? []);
    return { result: { cities: [args.city], heard, said }, messages };
  } finally {
    session.close();
  }
}

export const RESULT = {
  cities: ["Paris"],
  heard: ["What is the weather in Paris?", "Thank you, that will do."],
  said: "You are welcome.",
};
