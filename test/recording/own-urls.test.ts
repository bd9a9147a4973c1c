import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readCassettes, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { JSON_TYPE, SSE } from "../support/upstream.js";

const RESULT = { custom_id: "one", result: { type: "canceled" } };
const BATCH = "/v1/messages/batches/msgbatch_1";
const get = ({ url }, path) => fetch(url + path, { headers: { authorization: "Bearer test" } });

async function batchResults(scope) {
  const client = new Anthropic({ baseURL: `${scope.url}/anthropic`, apiKey: "test", maxRetries: 0 });
  // Checked first, so that a fault here sends nothing to the real host.
  const { results_url } = await client.messages.batches.retrieve("msgbatch_1");
  expect(results_url).toBe(`${scope.url}/anthropic${BATCH}/results`);
  const results = [];
  for await (const result of await client.messages.batches.results("msgbatch_1")) results.push(result);
  return results;
}

test("Anthropic's SDK follows results_url through tokentape, live and at another port and scope", async () => {
  const { tape, replay } = await recording(
    (response, { url, headers }) => {
      if (url.endsWith("/results")) return response.end(`${JSON.stringify(RESULT)}\n`);
      const results_url = `http://${headers.host}${BATCH}/results`;
      response.writeHead(200, JSON_TYPE).end(JSON.stringify({ id: "msgbatch_1", results_url }));
    },
    { record: "anthropic" },
  );
  expect(await batchResults(tape)).toEqual([RESULT]);
  expect(await batchResults((await replay()).scope())).toEqual([RESULT]);
});

test("a format 1 cassette's link to the provider's usual host leads back too", async () => {
  const cassettes = scratchFolder();
  const plain = (path, body) => ({
    version: 1,
    request: { provider: "anthropic", method: "GET", path },
    takes: [
      {
        status: 200,
        headers: JSON_TYPE,
        headersAt: 0,
        ending: "finish",
        frames: [[0, JSON.stringify(body)]],
      },
    ],
  });
  writeFile(cassettes, "a.json", plain(BATCH, { results_url: `https://api.anthropic.com${BATCH}/results` }));
  writeFile(cassettes, "b.json", plain(`${BATCH}/results`, RESULT));
  expect(await batchResults(await tapeFor({ cassettes }))).toEqual([RESULT]);
});

test("Google's SDK uploads through tokentape, and the file's link is the true one again in a prompt", async () => {
  const { tape, upstream, replay, cassettes } = await recording(
    (response, { url, headers }) => {
      const own = `http://${headers.host}`;
      const send = (body, more = {}) =>
        response.writeHead(200, { ...JSON_TYPE, ...more }).end(JSON.stringify(body));
      if (url === "/upload/v1beta/files")
        send({}, { "x-goog-upload-url": `${own}/upload/v1beta/files?upload_id=7` });
      else if (url.includes("upload_id=7"))
        send(
          { file: { name: "files/7", uri: `${own}/v1beta/files/7` } },
          { "x-goog-upload-status": "final" },
        );
      else
        send({
          candidates: [{ content: { role: "model", parts: [{ text: "a cat" }] }, finishReason: "STOP" }],
        });
    },
    { record: "gemini" },
  );
  const describeUpload = async ({ url }) => {
    const client = new GoogleGenAI({ apiKey: "test", httpOptions: { baseUrl: `${url}/gemini` } });
    const { uri } = await client.files.upload({ file: new Blob(["meow"], { type: "text/plain" }) });
    expect(uri).toBe(`${url}/gemini/v1beta/files/7`);
    const contents = [{ fileData: { fileUri: uri, mimeType: "text/plain" } }, { text: "What is it?" }];
    return (await client.models.generateContent({ model: "gemini-2.5-flash", contents })).text;
  };
  expect(await describeUpload(tape)).toBe("a cat");
  expect(upstream.requests[2].json.contents[0].parts[0].fileData.fileUri).toBe(
    `${upstream.url}/v1beta/files/7`,
  );
  expect(JSON.stringify(readCassettes(cassettes))).not.toContain(`${tape.url}/`);
  expect(await describeUpload((await replay()).scope())).toBe("a cat");
});

test("a model's words, a sentence and a host that only looks the same stay as they are", async () => {
  const link = "https://api.openai.com/v1/models";
  const other = {
    note: `See ${link} for more`,
    code: `get("${link}")`,
    url: "https://api.openai.com.example/v1",
  };
  const { tape, replay } = await recording((response, { url }) =>
    url === "/v1/other"
      ? response.writeHead(200, JSON_TYPE).end(JSON.stringify(other))
      : answering(link)(response),
  );
  for (const next of [() => tape, replay]) {
    const server = await next();
    expect(await answerOf(chat(server, ask("Which URL?")))).toBe(link);
    expect(await (await get(server, "/openai/v1/other")).json()).toEqual(other);
  }
});

test("a link is found in an event, with escaped slashes, and wherever the network cuts a body", async () => {
  const bodyFor = (root) =>
    `{"a":"${root}/a?x=1","b":["${root}/é","h"],"c":"${`${root}/c`.replaceAll("/", "\\/")}"}`;
  const { tape, upstream } = await recording(async (response, { url }) => {
    const body = Buffer.from(bodyFor(upstream.url));
    if (url === "/events") return response.writeHead(200, SSE).end(`data: ${body}\n\n`);
    const cuts = url.slice("/cut/".length).split(",").map(Number);
    response.writeHead(200, JSON_TYPE);
    for (const [index, end] of cuts.entries()) {
      response.write(body.subarray(cuts[index - 1], end));
      await sleep(2);
    }
    response.end(body.subarray(cuts.at(-1)));
  });
  const expected = JSON.parse(bodyFor(`${tape.url}/openai`));
  expect(JSON.parse((await (await get(tape, "/openai/events")).text()).slice(6))).toEqual(expected);
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: 110 }), { minLength: 1, maxLength: 12 });
  const isMended = async (at) => {
    const response = await get(tape, `/openai/cut/${at.sort((a, b) => a - b)}`);
    expect(await response.json()).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(cuts, isMended), { seed: 1, numRuns: 30 });
});
