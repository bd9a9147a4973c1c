import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { fetch as fetchThrough, ProxyAgent } from "undici";
import { onTestFinished, test } from "vitest";
import { ask } from "../support/http.js";

/** A made-up provider, whose host can never resolve. */
export const ACME = {
  acme: { extends: "openai", upstream: "https://api.acme.test", hosts: ["*.eu.acme.test"] },
};
export const CHAT_URL = "https://api.acme.test/v1/chat/completions";

export async function proxyOf({ url }, headers = {}) {
  return (await fetch(`${url}/_tokentape/proxy`, { headers })).json();
}

/** A `post` that goes through the proxy, as the control API describes it for this scope. */
export async function clientOf(scope, headers = {}) {
  const { url, certificate } = (await proxyOf(scope, headers)).proxy;
  const dispatcher = new ProxyAgent({ uri: url, requestTls: { ca: certificate } });
  onTestFinished(() => dispatcher.destroy());
  return (target = CHAT_URL, body = ask("Hi"), more = {}) =>
    fetchThrough(target, {
      dispatcher,
      method: "POST",
      headers: { authorization: "Bearer test", "content-type": "application/json", ...more },
      body: JSON.stringify(body),
    });
}

/** Sends CONNECT: `{ status, headers, socket }`, and the `message` of a refusal. */
export async function connectTo({ url }, authority, headers = {}) {
  const { port } = new URL(url);
  const asking = request({
    host: "127.0.0.1",
    port,
    method: "CONNECT",
    path: authority,
    headers,
    agent: false,
  });
  const [response, socket, head] = await once(asking.end(), "connect");
  onTestFinished(() => void socket.destroy());
  const status = response.statusCode;
  const message = status === 200 ? undefined : head + (await text(socket));
  return { status, headers: response.headers, socket, message };
}

/** A test that needs a program. Where `probe` fails, it is skipped, and says so. */
export function testWith([program, ...words], name, body) {
  const isThere = spawnSync(program, words).status === 0;
  if (!isThere) process.stderr.write(`Skipped (no ${program}): ${name}\n`);
  test.skipIf(!isThere)(name, body);
}
