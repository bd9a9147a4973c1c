import { BedrockRuntimeClient, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { Ollama } from "ollama";
import { expect, test } from "vitest";
import { tapeFor } from "../support/http.js";

test("in an AWS event stream, insert is a message whose checksum is wrong", async () => {
  const tape = await tapeFor();
  const report = await tape.sweep(
    async (scope) => {
      const client = new BedrockRuntimeClient({
        endpoint: scope.baseURL("bedrock"),
        region: "us-east-1",
        credentials: { accessKeyId: "test", secretAccessKey: "test" },
      });
      const messages = [{ role: "user", content: [{ text: "Hi" }] }];
      const { stream } = await client.send(
        new ConverseStreamCommand({ modelId: "amazon.nova-pro-v1:0", messages }),
      );
      let text = "";
      for await (const { contentBlockDelta } of stream) text += contentBlockDelta?.delta.text ?? "";
      return text;
    },
    { faults: ["insert"] },
  );
  expect(report.runs).toMatchObject([
    { outcome: "raised", summary: expect.stringMatching(/message checksum/) },
  ]);
});

test("a stream that has no heartbeats is not stalled with them", async () => {
  const tape = await tapeFor();
  const report = await tape.sweep(
    async (scope) => {
      const ollama = new Ollama({ host: scope.baseURL("ollama") });
      const messages = [{ role: "user", content: "Hi" }];
      let text = "";
      for await (const { message } of await ollama.chat({ model: "llama3.2", messages, stream: true }))
        text += message.content;
      return text;
    },
    { faults: ["stall"], giveUpMs: 10 },
  );
  expect(report.runs.map(({ fault }) => fault.heartbeats)).toEqual([undefined, false, false]);
});
