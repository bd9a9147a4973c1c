import { GoogleGenAI } from "@google/genai";
import { describe, expect, test } from "vitest";
import { splitBody } from "../../src/framing/index.js";
import { StreamFollower } from "../../src/protocols/stream-follower.js";
import { genai } from "../clients/genai.js";
import { cloudExchanges, exchanges, hasCorpus } from "../support/corpus.js";
import { post } from "../support/http.js";
import { operationOf } from "../support/operations.js";
import { sharedTape } from "../support/targets.js";
import { exchange } from "../support/wire.js";

const shared = sharedTape();
const PROVIDERS = { generativelanguage: "gemini", aiplatform: "vertex", azure: "azure" };

const accepted = [...cloudExchanges, ...exchanges].flatMap(({ id, host, request, response }) => {
  const provider = Object.entries(PROVIDERS).find(([word]) => host.includes(word))?.[1];
  if (!provider || response.status !== 200) return [];
  const { pathname: path, searchParams } = new URL(request.path, "http://localhost");
  const body = typeof request.body === "string" ? JSON.parse(request.body) : request.body;
  const operation = operationOf({
    provider,
    method: "POST",
    path,
    query: Object.fromEntries(searchParams),
    body,
  });
  return { id, provider, target: request.path, body, response, operation };
});
const generations = accepted.filter(({ operation }) => operation.format === "gemini");

/** What the official SDK makes of a real reply. */
async function throughSdk({ provider, response, operation }) {
  const fetch = async () => new Response(response.body, { headers: response.headers });
  const httpOptions = { baseUrl: shared.tape.url, fetch };
  const { models } = new GoogleGenAI({ vertexai: provider === "vertex", apiKey: "test", httpOptions });
  const request = { model: "any", contents: "any" };
  if (!operation.framing) return [await models.generateContent(request)];
  const chunks = [];
  for await (const chunk of await models.generateContentStream(request)) chunks.push(chunk);
  return chunks;
}

function read({ operation, response }) {
  const { codec, framing } = operation;
  if (!framing) return { decoded: codec.decodePlain(JSON.parse(response.body)) };
  const follower = new StreamFollower(framing, operation);
  for (const frame of splitBody(Buffer.from(response.body), framing)) follower.push(frame);
  expect([follower.end, follower.reader.violations()]).toEqual(["terminal", []]);
  return { decoded: follower.reader.decoded(), plain: follower.reader.toPlain() };
}

function summaryOf({ choices: [{ parts, finishReason }], usage }) {
  const textOf = (wanted) => parts.flatMap(({ type, pieces }) => (type === wanted ? pieces : [])).join("");
  const calls = parts.flatMap(({ name, pieces }) => (name ? { name, json: pieces.join("") } : []));
  return {
    text: textOf("text"),
    reasoning: textOf("reasoning"),
    calls,
    ending: finishReason,
    output: usage.output,
  };
}

/** What each chunk holds, with repeats left out: the model decides how many pieces a text has. */
function orderOf(chunks) {
  const kinds = chunks.flatMap(({ candidates: [{ content, finishReason }] }, index) => {
    const parts = content.parts.map(({ text, thought, functionCall, thoughtSignature }) => {
      if (functionCall) return "call";
      if (text === "") return thoughtSignature ? "signature" : [];
      return thought ? "thought" : "text";
    });
    return [
      ...parts.flat(),
      ...(finishReason ? [index === chunks.length - 1 ? "finish" : "early finish"] : []),
    ];
  });
  return kinds.filter((kind, index) => kind !== kinds[index - 1]);
}

describe.skipIf(!hasCorpus)("real traffic of Gemini, Vertex AI and Azure", () => {
  test.each(accepted)("$id is accepted", async ({ provider, target, body }) => {
    const response = await post(`${shared.tape.url}/${provider}${target}`, body);
    expect(response.status, await response.text()).toBe(200);
  });

  test.each(generations)("$id decodes to what the SDK assembles, and converts without loss", async (real) => {
    const { hidden: _hidden, ...expected } = genai.assemble(await throughSdk(real));
    const { decoded, plain = JSON.parse(real.response.body) } = read(real);
    expect(summaryOf(decoded)).toEqual(expected);
    const { codec, body } = real.operation;
    const reader = codec.reader({ request: body });
    for (const event of codec.plainToStream(plain, { request: body })) reader.push(event);
    expect(summaryOf(reader.decoded())).toEqual(expected);
    const signatures = (text) => text.match(/(?<="thoughtSignature": ?")[^"]+/g);
    expect(signatures(JSON.stringify(reader.toPlain()))).toEqual(signatures(real.response.body));
  });

  test.each(generations)("$id has the order of events that ours has", async (real) => {
    const { text, reasoning, calls } = summaryOf(read(real).decoded);
    const toolCalls = calls.map(({ name, json }) => ({ name, arguments: json }));
    shared.tape.script([
      { ...(text && { text }), ...(reasoning && { reasoning }), ...(calls[0] && { toolCalls }) },
    ]);
    const { json, events } = await exchange(`${shared.tape.url}/${real.provider}${real.target}`, real.body);
    const ours = json ? [json] : events;
    const theirs = await throughSdk(real);
    expect(orderOf(ours)).toEqual(orderOf(theirs));
    const hasCallIds = (chunks) =>
      chunks
        .flatMap(({ candidates }) => candidates[0].content.parts)
        .some(({ functionCall }) => functionCall?.id);
    expect(hasCallIds(ours)).toBe(hasCallIds(theirs));
  });

  test("Azure's Chat stream opens as ours does", async () => {
    const real = accepted.find(({ id }) => String(id).startsWith("104"));
    const { events } = await exchange(`${shared.tape.url}/azure${real.target}`, real.body);
    const [first, second] = real.response.body
      .split("\n\n", 2)
      .map((frame) => JSON.parse(frame.slice("data: ".length)));
    expect(events.slice(0, 2)).toMatchObject([first, { choices: second.choices }]);
    expect(events.at(-1)).toMatchObject({ choices: [], usage: {} });
  });
});
