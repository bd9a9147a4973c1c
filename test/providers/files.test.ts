import { describe, expect, test } from "vitest";
import { said, sharedTape } from "../support/targets.js";
import { exchange, refusalOf } from "../support/wire.js";

const shared = sharedTape();
const NOTES = "Tidé tables.".padEnd(399, " x");
const base64 = (content) => Buffer.from(content).toString("base64");
const dataUrl = (type, content) => `data:${type};base64,${base64(content)}`;

const chat = (parts, at = "/openai/v1") => [`${at}/chat/completions`, { messages: said(parts) }];
const responses = (parts, at = "/openai/v1") => [`${at}/responses`, { input: said(parts) }];
const messages = (parts) => [
  "/anthropic/v1/messages",
  { max_tokens: 9, messages: said([...parts, { type: "text", text: "Read" }]) },
];
const chatFile = (file_data) => ({ type: "file", file: { file_data } });
const inputFile = (file_data) => ({ type: "input_file", file_data });
const document = (source) => ({ type: "document", source });
const textDocument = document({ type: "text", media_type: "text/plain", data: NOTES });

const send = ([path, body]) => exchange(shared.tape.url + path, { model: "olive", ...body });

async function tokensAddedBy(part, requestWith) {
  const [without, withPart] = await Promise.all([[], [part]].map((parts) => send(requestWith(parts))));
  const tokens = ({ json: { usage } }) => usage.input_tokens ?? usage.prompt_tokens;
  return tokens(withPart) - tokens(without);
}

describe.each([
  ["Chat", chatFile, chat],
  ["Responses", inputFile, responses],
])("a file in %s", (_name, file, requestWith) => {
  test.each([
    ["a text data URL", dataUrl("text/plain", NOTES), 100],
    ["UTF-16 text", dataUrl("text/plain;charset=utf-16", Buffer.from(NOTES, "utf16le")), 200],
    ["text of no stated type", dataUrl("application/octet-stream", NOTES), 100],
    ["bare base64", base64(NOTES), 100],
    ["bare text", NOTES, 100],
    ["a PDF", dataUrl("application/pdf", NOTES), 0],
    ["a bare PDF", base64(`%PDF-1.7\n${NOTES}`), 0],
    ["an image", dataUrl("image/svg+xml", NOTES), 0],
    ["a bare archive", base64(`PK\x03\x04\x14\0${NOTES}`), 0],
  ])("%s", async (_kind, data, tokens) => {
    expect(await tokensAddedBy(file(data), requestWith)).toBe(tokens);
  });

  test("counts toward Avey's context", async () => {
    const reply = await send(requestWith([file(dataUrl("text/plain", NOTES.repeat(2500)))], "/llm"));
    expect(reply).toMatchObject(refusalOf(requestWith === chat ? "messages" : "input"));
    expect(reply.json.error.code).toBe("context_length_exceeded");
  });

  test("is no part of the prompt that rules match", async () => {
    shared.tape.reply({ prompt: "tables" }, "matched");
    expect((await send(requestWith([file(NOTES)]))).source).toBe("generated");
    expect((await send(requestWith(NOTES))).source).toBe("rule");
  });
});

test.each([
  ["text", textDocument, 100],
  ["content blocks", document({ type: "content", content: [{ type: "text", text: NOTES }] }), 100],
  ["a PDF", document({ type: "base64", media_type: "application/pdf", data: base64(NOTES) }), 0],
])("a Messages document of %s", async (_kind, part, tokens) => {
  expect(await tokensAddedBy(part, messages)).toBe(tokens);
});

test("a file in a tool's result counts", async () => {
  const inMessages = (content) => {
    const [path, body] = messages([{ type: "tool_result", tool_use_id: "a", content }]);
    const call = { role: "assistant", content: [{ type: "tool_use", id: "a", name: "f", input: {} }] };
    return [path, { ...body, messages: [call, ...body.messages] }];
  };
  const inResponses = (output) => {
    const call = { type: "function_call", call_id: "a", name: "f", arguments: "{}" };
    return [
      "/openai/v1/responses",
      { input: [call, { type: "function_call_output", call_id: "a", output }] },
    ];
  };
  expect(await tokensAddedBy(textDocument, inMessages)).toBe(100);
  expect(await tokensAddedBy(inputFile(NOTES), inResponses)).toBe(100);
});
