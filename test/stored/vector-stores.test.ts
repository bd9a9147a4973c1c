import { AzureOpenAI, toFile } from "openai";
import { expect, test } from "vitest";
import { collect } from "../support/collect.js";
import { tapeFor } from "../support/http.js";
import { KEY, openaiFor } from "../support/targets.js";

const fileOf = (text, name = "a.txt") => toFile(Buffer.from(text), name);

test("a vector store finds its files by their words and attributes", async () => {
  const { vectorStores } = openaiFor(await tapeFor(), "openai");
  const { id } = await vectorStores.create({ name: "Notes" });
  const oslo = await vectorStores.files.uploadAndPoll(id, await fileOf("Oslo has sleet.", "oslo.txt"));
  const batch = await vectorStores.fileBatches.uploadAndPoll(id, {
    files: [await fileOf("Rome has sun.", "rome.txt")],
  });
  expect([oslo.status, batch.file_counts.completed]).toEqual(["completed", 1]);
  const found = async (query, filters) =>
    (await vectorStores.search(id, { query, filters })).data.map(({ filename }) => filename);
  expect(await found("sun in Rome")).toEqual(["rome.txt", "oslo.txt"]);
  await vectorStores.files.update(oslo.id, { vector_store_id: id, attributes: { year: 2026 } });
  expect(await found("sun", { type: "and", filters: [{ type: "gte", key: "year", value: 2026 }] })).toEqual([
    "oslo.txt",
  ]);
  await vectorStores.files.delete(oslo.id, { vector_store_id: id });
  expect(await collect(vectorStores.list())).toMatchObject([{ name: "Notes", file_counts: { total: 1 } }]);
  await expect(vectorStores.files.create(id, { file_id: "file-x" })).rejects.toMatchObject({ status: 404 });
  await vectorStores.delete(id);
  await expect(vectorStores.retrieve(id)).rejects.toMatchObject({ status: 404 });
});

test("compaction keeps the user's messages, and its output is input again", async () => {
  const { responses } = openaiFor(await tapeFor(), "openai");
  const first = await responses.create({ model: "gpt-5", input: "Oslo?" });
  const { output } = await responses.compact({ model: "gpt-5", previous_response_id: first.id });
  expect(output).toMatchObject([{ role: "user", content: [{ text: "Oslo?" }] }, { type: "compaction" }]);
  const input = [...output, { role: "user", content: "Rome?" }];
  expect((await responses.create({ model: "gpt-5", input })).status).toBe("completed");
});

test("Azure runs a batch from a file, at an endpoint that ends in a slash", async () => {
  const tape = (await tapeFor()).reply("Sleet");
  const endpoint = `${tape.baseURL("azure")}/`;
  const { files, batches } = new AzureOpenAI({
    baseURL: null,
    endpoint,
    apiKey: KEY,
    apiVersion: "2025-04-01-preview",
  });
  const body = { model: "mine", messages: [{ role: "user", content: "Hi" }] };
  const line = JSON.stringify({ custom_id: "a", method: "POST", url: "/chat/completions", body });
  const file = await files.create({ file: await fileOf(line, "in.jsonl"), purpose: "batch" });
  const { id } = await batches.create({
    input_file_id: file.id,
    endpoint: "/chat/completions",
    completion_window: "24h",
  });
  const results = await (await files.content((await batches.retrieve(id)).output_file_id)).json();
  expect(results.response.body.choices[0].message.content).toBe("Sleet");
});
