import { request } from "node:http";
import { onTestFinished } from "vitest";
import { startTape } from "../../src/index.js";
import { keepPortOf } from "./ports.js";

/** A server that lasts until the test ends, with none of the developer's keys. */
export async function tapeFor(options = {}) {
  const tape = await startTape({ env: {}, quiet: true, ...options });
  onTestFinished(async () => {
    await tape.close().catch(() => {});
    keepPortOf(tape.url);
  });
  return tape;
}

export function ask(content, fields = {}) {
  return { model: "gpt-test", messages: [{ role: "user", content }], ...fields };
}

export function post(url, body, { headers = {}, ...options } = {}) {
  return fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer test", ...headers },
    body: typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    ...options,
  });
}

/** Posts to OpenAI Chat on a tape, a scope or a started command. */
export function chat({ url }, body, options = {}) {
  return post(`${url}/openai/v1/chat/completions`, body, options);
}

export async function answerOf(pending) {
  const body = await (await pending).json();
  return body.choices?.[0].message.content ?? body.error.message;
}

/** Sends headers and paths that fetch would not, and keeps a body that breaks off. */
export function rawRequest(url, { body = undefined, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { agent: false, ...options }, (response) => {
      const chunks = [];
      response.on("data", (bytes) => chunks.push(bytes)).on("error", () => {});
      response.on("close", () => {
        const { statusCode: status, headers, complete } = response;
        const bytes = Buffer.concat(chunks);
        resolve({ status, headers, complete, bytes, text: bytes.toString() });
      });
    });
    outgoing.on("error", reject).end(body);
  });
}

/** Reads a response until its text holds `wanted`. Returns all the text so far. */
export function readerOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  return {
    async until(wanted) {
      while (wanted === undefined || !text.includes(wanted)) {
        const { done, value } = await reader.read();
        if (done) break;
        text += value;
      }
      return text;
    },
    cancel: () => reader.cancel(),
  };
}

/** When this resolves, the server has done all that was due before it was called. */
export async function caughtUp({ url }) {
  await (await fetch(`${url}/_tokentape/health`)).text();
}
