import { expect, test } from "vitest";
import { streamBody } from "../../src/protocols/gemini/stream.js";

test("each chunk counts the tokens so far, and has the body's other numbers as they are", () => {
  const body = {
    candidates: [{ content: { parts: [{ text: "One two six" }], role: "model" }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 5, candidatesTokenCount: 3, totalTokenCount: 8 },
    createdMicros: 1800000000000000,
  };
  const chunks = Array.from(streamBody(body), ({ data }) => JSON.parse(data));
  expect(chunks.map(({ usageMetadata }) => usageMetadata.totalTokenCount)).toEqual([6, 7, 8]);
  expect(chunks.map(({ createdMicros }) => createdMicros)).toEqual(Array(3).fill(body.createdMicros));
});
