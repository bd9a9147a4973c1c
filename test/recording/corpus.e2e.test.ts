import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { Random } from "../../src/support/random.js";
import { runCli, startCli } from "../support/cli.js";
import { corpusFolder, exchanges, hasCorpus } from "../support/corpus.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { rawRequest } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";

/** What must be taken out of the corpus, and nothing else may be. */
const SECRETS = /invalid-\*+2345|org-X{20,}|user_X{20,}|(?<=org: )[0-]{36}/g;
const STAND_INS = /tokentape-stand-in-[0-9a-f]+/g;

const bytesOf = ({ body, base64 }) => (base64 ? Buffer.from(base64, "base64") : Buffer.from(body));

/** Sends the exchange named in a header, in random pieces at uneven times, some of them compressed. */
function corpusUpstream(corpus) {
  return startUpstream(async (response, { headers }) => {
    const index = Number(headers["x-exchange"]);
    const { status, headers: head } = corpus[index].response;
    const body = bytesOf(corpus[index].response);
    const random = new Random(`pieces ${index}`);
    const encoding = [undefined, "gzip", undefined, "br"][index % 4];
    const bytes = { gzip: gzipSync, br: brotliCompressSync }[encoding]?.(body) ?? body;
    response.writeHead(status, { ...head, ...(encoding && { "content-encoding": encoding }) });
    for (let at = 0; at < bytes.length; ) {
      const size = random.integer(1, Math.ceil(bytes.length / 8));
      response.write(bytes.subarray(at, at + size));
      at += size;
      await sleep(random.pick([0, 1, 3, 25]));
    }
    response.end();
  });
}

// Some requests are in the corpus twice with different answers, so each has a scope, and so a folder.
const baseOf = (url, index, provider = "corpus") => `${url}/s/exchange-${index}/${provider}`;

function send(url, { request: { method, path, body } }, index, provider = undefined) {
  const headers = { "content-type": "application/json", "x-exchange": index, authorization: "Bearer test" };
  return rawRequest(baseOf(url, index, provider) + path, {
    method,
    headers,
    body: body ? JSON.stringify(body) : undefined,
  });
}

/** What the official SDK makes of an exchange: its result, or its error. */
async function throughSdk(baseURL, index) {
  const { format, request } = exchanges[index];
  const Client = format === "messages" ? Anthropic : OpenAI;
  const defaultHeaders = { "x-exchange": String(index) };
  const client = new Client({ baseURL, apiKey: "test", maxRetries: 0, defaultHeaders });
  const stream = request.body?.stream === true;
  const events = [];
  try {
    const result = await client[request.method.toLowerCase()](request.path, {
      body: request.body ?? undefined,
      stream,
    });
    if (!stream) return { result };
    for await (const event of result) events.push(event);
    return { events };
  } catch (error) {
    return {
      events,
      error: error.constructor.name,
      status: error.status,
      message: error.message.replace(/\/s\/exchange-\d+\/corpus/, ""),
    };
  }
}

describe.skipIf(!hasCorpus)("real traffic", () => {
  const all = (visit) => Promise.all(exchanges.map((_exchange, index) => visit(index)));

  test("records through the command, and replays the same with the upstream gone", async () => {
    const cassettes = scratchFolder();
    const upstream = await corpusUpstream(exchanges);
    const direct = await all((index) => throughSdk(upstream.url, index));
    const flags = ["--cassettes", cassettes, "--quiet"];
    const recorder = await startCli([
      "record",
      "corpus",
      "--upstream",
      upstream.url,
      "--keep-failures",
      ...flags,
    ]);
    const live = await all((index) => send(recorder.url, exchanges[index], index));
    expect((await recorder.stop()).status).toBe(0);
    upstream.close();

    const server = await startCli(["serve", "--strict", "--speed", "max", ...flags]);
    const replayed = await all((index) => send(server.url, exchanges[index], index));
    const replayedBySdk = await all((index) => throughSdk(baseOf(server.url, index), index));
    expect(exchanges).toHaveLength(104);
    exchanges.forEach(({ id, response }, index) => {
      const { status, body, headers } = response;
      expect(live[index], id).toMatchObject({
        status,
        text: body,
        headers: { "x-tokentape-source": "live" },
      });
      expect(replayed[index], id).toMatchObject({
        status,
        complete: true,

        headers: { ...headers, "x-tokentape-source": "cassette" },
      });
      expect(replayed[index].text.replace(STAND_INS, "[REDACTED]"), id).toBe(
        body.replace(SECRETS, "[REDACTED]"),
      );
      expect(JSON.stringify(replayedBySdk[index]).replace(STAND_INS, "[REDACTED]"), id).toBe(
        JSON.stringify(direct[index]).replace(SECRETS, "[REDACTED]"),
      );
    });
    expect(direct.filter(({ error }) => error)).toHaveLength(19);
    expect((await runCli(["check", "--cassettes", cassettes])).status).toBe(0);
  });

  test("Bedrock, Gemini and Vertex record and replay byte for byte, and pass the check", async () => {
    const folder = join(corpusFolder, "cloud");
    const cloudExchanges = readdirSync(folder).map((name) =>
      JSON.parse(readFileSync(join(folder, name), "utf8")),
    );
    const cwd = scratchFolder();
    const upstream = await corpusUpstream(cloudExchanges);
    const names = ["bedrock", "gemini", "vertex"];
    const providers = Object.fromEntries(names.map((name) => [name, { upstream: upstream.url }]));
    writeFile(cwd, "tokentape.config.json", { providers, quiet: true });
    const sendAll = ({ url }) =>
      Promise.all(
        cloudExchanges.map((exchange, index) => send(url, exchange, index, exchange.id.split("-")[1])),
      );
    const recorder = await startCli(["record", ...names, "--keep-failures"], { cwd });
    const live = await sendAll(recorder);
    expect((await recorder.stop()).status).toBe(0);
    upstream.close();

    const replayed = await sendAll(await startCli(["serve", "--strict", "--speed", "max"], { cwd }));
    expect(cloudExchanges).toHaveLength(104);
    for (const [source, results] of Object.entries({ live, cassette: replayed })) {
      cloudExchanges.forEach(({ id, response }, index) => {
        const headers = { ...response.headers, "x-tokentape-source": source };
        expect(results[index], id).toMatchObject({ status: response.status, complete: true, headers });
        expect(results[index].bytes.toString("latin1"), id).toBe(bytesOf(response).toString("latin1"));
      });
    }
    expect(await runCli(["check"], { cwd })).toMatchObject({ status: 0 });
  });
});
