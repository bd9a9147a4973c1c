import { Readable } from "node:stream";
import {
  ConverseCommand,
  ConverseStreamCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import { describe, expect, test } from "vitest";
import { eventStream } from "../../src/framing/eventstream.js";
import { splitBody } from "../../src/framing/index.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { bedrockClient, bedrockExchanges } from "../support/bedrock.js";
import { collect } from "../support/collect.js";
import { hasCorpus } from "../support/corpus.js";
import { post, tapeFor } from "../support/http.js";
import { operationOf } from "../support/operations.js";

const parsed = (body) => (typeof body === "string" ? JSON.parse(body) : body);
const bytesOf = ({ base64, body }) => (base64 ? Buffer.from(base64, "base64") : Buffer.from(body));
const eventsIn = (bytes) => splitBody(bytes, eventStream).flatMap(eventStream.decode);
const accepted = bedrockExchanges.filter(({ response }) => response.status === 200);

function decode({ request, response }, bytes = bytesOf(response)) {
  const { codec, body, framing } = operationOf({
    ...request,
    provider: "bedrock",
    body: parsed(request.body),
  });
  const context = { dialect: STANDARD_DIALECT, request: body };
  if (!framing) return { codec, context, decoded: codec.decodePlain(JSON.parse(bytes.toString())) };
  const reader = codec.reader(context);
  for (const event of eventsIn(bytes)) reader.push(event);
  return { codec, context, reader, decoded: reader.decoded() };
}

function summaryOf({ choices: [{ parts, finishReason }], usage }) {
  const joined = (type) => parts.flatMap((part) => (part.type === type ? part.pieces : [])).join("");
  const calls = parts
    .filter(({ type }) => type === "tool")
    .map(({ id, name, pieces }) => ({ id, name, input: JSON.parse(pieces.join("") || "{}") }));
  return { text: joined("text"), reasoning: joined("reasoning"), calls, finishReason, output: usage.output };
}

/** The SDK hands over events, and leaves it to the app to join them. */
function joinEvents(events) {
  const whole = { text: "", reasoning: "", calls: [], finishReason: undefined, output: undefined };
  let call = { input: "" };
  for (const event of events) {
    const { toolUse: use } = event.contentBlockStart?.start ?? {};
    const block = event.content_block;
    if (use || block?.type === "tool_use") {
      call = { id: use?.toolUseId ?? block.id, name: (use ?? block).name, input: "" };
      if (!use?.type) whole.calls.push(call);
    }
    const delta = event.contentBlockDelta?.delta ?? event.delta ?? {};
    whole.text += delta.text ?? "";
    whole.reasoning += delta.reasoningContent?.text ?? delta.thinking ?? "";
    call.input += delta.toolUse?.input ?? delta.partial_json ?? "";
    whole.finishReason = event.messageStop?.stopReason ?? delta.stop_reason ?? whole.finishReason;
    whole.output = event.metadata?.usage.outputTokens ?? event.usage?.output_tokens ?? whole.output;
  }
  return { ...whole, calls: whole.calls.map((made) => ({ ...made, input: JSON.parse(made.input || "{}") })) };
}

function joinBlocks(blocks, finishReason, output) {
  const calls = blocks.flatMap(({ toolUse: use, type, id, name, input }) => {
    if (use) return use.type ? [] : { id: use.toolUseId, name: use.name, input: use.input };
    return type === "tool_use" ? { id, name, input } : [];
  });
  const text = blocks.flatMap((block) => block.citationsContent?.content ?? block).map((block) => block.text);
  const reasoning = blocks.map((block) => block.reasoningContent?.reasoningText.text);
  return { text: text.join(""), reasoning: reasoning.join(""), calls, finishReason, output };
}

async function bySdk({ request, response }) {
  const answer = { statusCode: 200, headers: response.headers, body: Readable.from([bytesOf(response)]) };
  const requestHandler = { handle: async () => ({ response: answer }) };
  const client = bedrockClient({ url: "http://127.0.0.1" }, { requestHandler });
  const input = { modelId: "any", body: "{}" };
  if (request.path.endsWith("/converse-stream"))
    return joinEvents(await collect((await client.send(new ConverseStreamCommand(input))).stream));
  if (request.path.endsWith("/converse")) {
    const { output, stopReason, usage } = await client.send(new ConverseCommand(input));
    return joinBlocks(output.message.content, stopReason, usage.outputTokens);
  }
  if (request.path.endsWith("/invoke")) {
    const message = JSON.parse((await client.send(new InvokeModelCommand(input))).body.transformToString());
    return joinBlocks(message.content, message.stop_reason, message.usage.output_tokens);
  }
  const chunks = await collect((await client.send(new InvokeModelWithResponseStreamCommand(input))).body);
  return joinEvents(chunks.map(({ chunk }) => JSON.parse(Buffer.from(chunk.bytes).toString())));
}

/** Each event's name and the kind of its delta, with repeats left out. */
function orderOf(events) {
  const kinds = events.map(({ event, data }) => {
    const { type = event, delta = {}, contentBlockIndex, index } = JSON.parse(data);
    return `${type} ${contentBlockIndex ?? index ?? ""} ${type === "message_delta" ? "" : (delta.type ?? Object.keys(delta))}`;
  });
  return kinds.filter((kind, at) => kind !== kinds[at - 1]);
}

describe.skipIf(!hasCorpus)("real Bedrock traffic", () => {
  test("each reply decodes to what the SDK gives", async () => {
    expect(accepted.length).toBeGreaterThan(30);
    for (const exchange of accepted) {
      const { decoded, reader } = decode(exchange);
      expect(summaryOf(decoded), exchange.id).toEqual(await bySdk(exchange));
      if (reader) expect([reader.end, reader.violations()], exchange.id).toEqual(["terminal", []]);
    }
  });

  test("each request is accepted, and the same answer has the same order of events and the same headers", async () => {
    const tape = await tapeFor();
    for (const exchange of accepted) {
      const { id, request, response } = exchange;
      const { decoded, reader } = decode(exchange);
      const { text, calls } = summaryOf(decoded);
      const scope = tape.scope();
      const toolCalls = calls.map(({ name, input }) => ({ name, arguments: input }));
      scope.reply({ ...(text && { text }), ...(calls.length > 0 && { toolCalls }) });
      const ours = await post(`${scope.url}/bedrock${request.path}`, request.body);
      const bytes = Buffer.from(await ours.arrayBuffer());
      expect(ours.status, `${id} ${bytes}`).toBe(200);
      expect([...ours.headers.keys()], id).toEqual(expect.arrayContaining(Object.keys(response.headers)));
      // A rule writes no citations.
      if (!reader || JSON.stringify(reader.toPlain()).includes("citations")) continue;
      expect(orderOf(eventsIn(bytes)), id).toEqual(orderOf(eventsIn(bytesOf(response))));
    }
  });

  test("a Converse stream comes back in the same order from the plain body that it makes", () => {
    for (const exchange of accepted.filter(({ request }) => request.path.endsWith("converse-stream"))) {
      const { codec, context, reader } = decode(exchange);
      const events = [...codec.plainToStream(reader.toPlain(), context)];
      expect(orderOf(events), exchange.id).toEqual(orderOf(eventsIn(bytesOf(exchange.response))));
      const again = decode(exchange, Buffer.concat(events.map((event) => eventStream.encode(event, 0))));
      expect(again.reader.toPlain(), exchange.id).toEqual(reader.toPlain());
    }
  });

  test("a frame that is written again has the same bytes", () => {
    for (const { id, response } of accepted.filter((exchange) => exchange.response.base64)) {
      for (const frame of splitBody(bytesOf(response), eventStream))
        expect(eventStream.withText(frame, eventStream.textOf(frame)).equals(frame), id).toBe(true);
    }
  });

  test.each(["205", "221", "239"])("refusal %s has the same status, type and words", async (number) => {
    const { request, response } = bedrockExchanges.find(({ id }) => id.startsWith(number));
    const models = ["us.anthropic.claude-sonnet-4-5-20250929-v1:0"];
    const tape = await tapeFor({ providers: { bedrock: { anyModel: false, models } } });
    const ours = await post(`${tape.url}/bedrock${request.path}`, request.body);
    expect(ours.status).toBe(response.status);
    expect(ours.headers.get("x-amzn-errortype")).toBe(response.headers["x-amzn-errortype"]);
    expect((await ours.json()).message).toContain(JSON.parse(response.body).message);
  });
});
