import { join } from "node:path";
import { framingOf, splitBody } from "../../src/framing/index.js";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFile } from "../support/folders.js";

/** Made up, and put together here so that no scanner takes this file for a leak. */
export const SECRET = ["sk", "proj", "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm"].join("-");

/** A working folder with these files in it, and the command run there. */
export function project(files = {}) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFile(cwd, name, content);
  const run = (words, options = {}) => runCli(words, { cwd, ...options });
  const json = async ([name, ...words], options = {}) => {
    const result = await run([name, "--json", ...words], options);
    return { ...result, data: JSON.parse(result.stdout) };
  };
  return { cwd, cassettes: join(cwd, "cassettes"), run, json };
}

/** A take with a frame every 10 ms, from 110 ms on. */
export function takeOf(body, fields = {}) {
  const headers = fields.headers ?? { "content-type": "text/event-stream" };
  const frames = splitBody(Buffer.from(body), framingOf({ status: 200, headers }));
  return {
    status: 200,
    headersAt: 100,
    ending: "finish",
    ...fields,
    headers,
    frames: frames.map((bytes, index) => [110 + 10 * index, bytes.toString()]),
  };
}

export function chatCassette(body, ...takes) {
  return {
    version: 1,
    request: { provider: "openai", method: "POST", path: "/v1/chat/completions", body },
    takes,
  };
}

/** A real exchange as a cassette, not yet redacted. */
export function cassetteFrom({ request, response }, provider) {
  const { pathname: path, searchParams } = new URL(request.path, "http://localhost");
  const body =
    (typeof request.body === "string" && request.body ? JSON.parse(request.body) : request.body) || undefined;
  return {
    version: 1,
    request: { provider, method: request.method, path, query: Object.fromEntries(searchParams), body },
    takes: [takeOf(response.body, { status: response.status, headers: response.headers })],
  };
}

const pairs = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));

/** A made-up HAR entry. */
export function harEntry(body, content, { url, headers = {}, sent = {}, status = 200, ...fields } = {}) {
  return {
    request: {
      method: "POST",
      url: url ?? "https://api.openai.com/v1/chat/completions",
      headers: pairs(sent),
      postData: { mimeType: "application/json", text: JSON.stringify(body) },
    },
    response: { status, headers: pairs(headers), content: { mimeType: "text/event-stream", ...content } },
    ...fields,
  };
}

export function harOf(entries, creator = "WebInspector") {
  return { log: { version: "1.2", creator: { name: creator }, entries } };
}
