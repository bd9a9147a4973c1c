import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { keepPortOf } from "./ports.js";

/** A loopback stand-in for a provider. `respond(response, { method, url, headers, body, json })` answers. */
export async function startUpstream(respond) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    const request = {
      method,
      url,
      headers,
      body,
      closed: once(response, "close"),
      get json() {
        return JSON.parse(body.toString());
      },
    };
    requests.push(request);
    await respond(response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const close = () => {
    if (!server.listening) return;
    server.close();
    server.closeAllConnections();
    keepPortOf(url);
  };
  onTestFinished(close);
  return { url, requests, server, close };
}

export const SSE = { "content-type": "text/event-stream" };
export const JSON_TYPE = { "content-type": "application/json" };

/** A made-up Chat chunk. */
export function chunk(content, finish = null) {
  const choice = { index: 0, delta: { role: "assistant", content }, finish_reason: finish };
  return `data: ${JSON.stringify({ id: "chatcmpl-made-up", choices: [choice] })}\n\n`;
}

export function chatStream(...pieces) {
  return `${pieces.map((piece) => chunk(piece)).join("")}${chunk("", "stop")}data: [DONE]\n\n`;
}
