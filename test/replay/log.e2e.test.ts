import { expect, test } from "vitest";
import { ask, chat } from "../support/http.js";
import { recording } from "../support/recording.js";
import { chatStream, SSE } from "../support/upstream.js";

const piecesFor = (prompt) => Array.from({ length: 2000 }, (_, number) => `${prompt} é${number} `);
const answering = (response, { json }) =>
  response.writeHead(200, SSE).end(chatStream(...piecesFor(json.messages[0].content)));

test("the log gives every replayed stream's answer and tokens, also once it holds megabytes", async () => {
  const { tape, replay } = await recording(answering);
  const prompts = [..."abcdefgh"];
  const askAll = async (server) => {
    for (const prompt of prompts) await (await chat(server, ask(prompt, { stream: true }))).text();
    return Promise.all(server.requests.map(({ ended }) => ended));
  };
  const live = await askAll(tape);
  const replayed = await askAll(await replay());
  expect(replayed.map(({ answer }) => answer.text)).toEqual(prompts.map((one) => piecesFor(one).join("")));
  expect(replayed.map(({ tokens }) => tokens)).toEqual(live.map(({ tokens }) => tokens));
  for (const { tokens, timings } of replayed) {
    expect(tokens).toBeGreaterThan(1000);
    expect(timings.firstTokenMs).toBeLessThanOrEqual(timings.totalMs);
  }
});
