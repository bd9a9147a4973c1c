import { expect, test } from "vitest";
import { joinFrames } from "../../src/core/frame.js";
import { embed as vectorOf } from "../../src/generator/embeddings.js";
import { embeddings } from "../../src/protocols/openai/embeddings.js";
import { openaiStyle } from "../../src/protocols/openai/style.js";
import { openai } from "../../src/providers/openai.js";
import { post, tapeFor } from "../support/http.js";
import { refusalOf } from "./support.js";

const embed = (request) =>
  JSON.parse(
    joinFrames(
      embeddings({
        body: { model: "text-embedding-3-small", input: "hi", ...request },
        embed: vectorOf,
        provider: openai,
        style: openaiStyle,
      })().body.frames,
    ).toString(),
  );
const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

test("vectors have length 1, and shared words bring them closer", () => {
  const input = ["The cat sat on a mat", "a cat and a mat", "quarterly revenue fell", "?!"];
  const vectors = embed({ input }).data.map(({ embedding }) => embedding);
  for (const vector of vectors)
    expect([vector.length, dot(vector, vector)]).toEqual([1536, expect.closeTo(1, 5)]);
  expect(dot(vectors[0], vectors[1])).toBeGreaterThan(dot(vectors[0], vectors[2]) + 0.3);
  expect(embed({ input: input[1] }).data[0].embedding).toEqual(vectors[1]);
});

test("base64 holds the same numbers", () => {
  const bytes = Buffer.from(embed({ dimensions: 3, encoding_format: "base64" }).data[0].embedding, "base64");
  expect(bytes.length).toBe(12);
  expect([0, 4, 8].map((offset) => bytes.readFloatLE(offset))).toEqual(
    embed({ dimensions: 3 }).data[0].embedding.map((value) => expect.closeTo(value, 7)),
  );
});

test("token arrays are taken, alone or in a batch", () => {
  expect(embed({ input: [1, 2, 3] })).toMatchObject({ data: [{ index: 0 }], usage: { prompt_tokens: 3 } });
  expect(embed({ input: [[1], [2, 3]] })).toMatchObject({
    data: [{}, { index: 1 }],
    usage: { total_tokens: 3 },
  });
});

test.each([
  [{ model: undefined }, "model"],
  [{ input: undefined }, "input"],
  [{ input: [] }, "input"],
  [{ input: ["a", ""] }, "input[1]"],
  [{ input: ["a", [1]] }, "input[1]"],
  [{ input: "x".repeat(40_000) }, "input"],
  [{ input: Array(2049).fill("a") }, "input"],
  [{ input: Array(100).fill("x".repeat(20_000)) }, "input"],
  [{ dimensions: 1537 }, "dimensions"],
  [{ model: "text-embedding-ada-002", dimensions: 8 }, "dimensions"],
  [{ encoding_format: "hex" }, "encoding_format"],
])("a bad request names its field (%#)", (request, param) => {
  expect(refusalOf(() => embed(request))).toMatchObject({ status: 400, details: { param } });
});

test("a batch that is made in many steps is one body, in order", async () => {
  const input = Array.from({ length: 100 }, (_, index) => `text ${index}`);
  const response = await post(`${(await tapeFor()).url}/openai/v1/embeddings`, {
    model: "m",
    input,
    dimensions: 8,
  });
  const { data, usage } = await response.json();
  expect(data.map(({ index }) => index)).toEqual([...input.keys()]);
  expect(data[99].embedding).toEqual(embed({ input: input[99], dimensions: 8 }).data[0].embedding);
  expect(usage.total_tokens).toBe(200);
});
