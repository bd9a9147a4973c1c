import assert from "node:assert/strict";
import OpenAI from "openai";
import { startTape } from "tokentape";
import { figure, inMs, median, row, table, verdict } from "../harness/report.js";
import { answerText } from "../harness/throughput.js";
import { PIECE_LENGTH, piecesOf, requestOf } from "../harness/workload.js";

async function medianTime(runs: number, work: (run: number) => Promise<unknown>): Promise<number> {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const startedAt = performance.now();
    await work(run);
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

export async function library(): Promise<void> {
  table(
    "The library and the control API, client and server in one process",
    "Work",
    "tokentape",
    "aimock",
    "Target",
  );
  await using tape = await startTape();
  const scopeTime = await medianTime(10_000, () => tape.scope().close());
  row("Open and close a scope", inMs(scopeTime), "", verdict("1 ms", scopeTime < 1));
  const overHttp = await medianTime(2000, async (run) => {
    assert.equal(
      (await fetch(`${tape.url}/s/run-${run}/_tokentape/scope`, { method: "DELETE" })).status,
      204,
    );
  });
  row("The same over HTTP, with `fetch`", inMs(overHttp), "", "");

  const { LLMock } = await import("@copilotkit/aimock");
  for (const events of [0, 200, 2000]) {
    const workload = { count: 1, events };
    const chunks = piecesOf(workload, 0);
    const mock = new LLMock({ port: 0, chunkSize: PIECE_LENGTH }).onMessage("tides", {
      content: chunks.join(""),
    });
    const urls = [tape.scope().reply("tides", { chunks }).baseURL("openai"), `${await mock.start()}/v1`];
    const times = [];
    for (const baseURL of urls) {
      const client = new OpenAI({ baseURL, apiKey: "test" });
      const ask = async (): Promise<void> => {
        const response = await client
          .post("/chat/completions", { body: requestOf(workload, 0) })
          .asResponse();
        assert.equal(answerText(await response.text()).text, chunks.join(""));
      };
      await medianTime(events ? 50 : 1000, ask);
      times.push(await medianTime(events ? 100 : 1000, ask));
    }
    await mock.stop();
    row(
      `One call through the \`openai\` SDK, ${events ? `${figure(events)} events` : "JSON"}`,
      ...times.map(inMs),
      "",
    );
  }
}
