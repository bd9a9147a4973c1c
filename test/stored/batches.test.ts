import { toFile } from "openai";
import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { collect } from "../support/collect.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, post, tapeFor } from "../support/http.js";
import { anthropicFor, openaiFor, said } from "../support/targets.js";

const endpoint = "/v1/chat/completions";
const line = (custom_id, body, url = endpoint) => JSON.stringify({ custom_id, method: "POST", url, body });
const message = (custom_id, content, fields = {}) => ({
  custom_id,
  params: { model: "claude-test", max_tokens: 99, messages: said(content), ...fields },
});

async function submit(openai, text) {
  const file = await openai.files.create({
    file: await toFile(Buffer.from(text), "in.jsonl"),
    purpose: "batch",
  });
  return openai.batches.create({ input_file_id: file.id, endpoint, completion_window: "24h" });
}

async function linesOf(openai, id) {
  const lines = (await (await openai.files.content(id)).text()).trim().split("\n").map(JSON.parse);
  return lines.map(({ custom_id, response: { status_code, body } }) => [
    custom_id,
    body.choices?.[0].message.content ?? status_code,
  ]);
}

test("an OpenAI batch completes on the clock, from rules and cassettes, with failures in a file of their own", async () => {
  const clock = manualClock();
  const cassettes = scratchFolder();
  writeFile(cassettes, "a.json", cassetteOf(ask("Taped"), "from a cassette"));
  const tape = await tapeFor({ clock, speed: 1, cassettes, strict: false, rateLimit: { concurrent: 1 } });
  tape.reply("Ruled", "from a rule").fail({ type: "status", status: 503 }, "Faulted");
  const openai = openaiFor(tape, "openai");
  const lines = [
    line("a", ask("Ruled")),
    line("b", { model: "gpt-test" }),
    line("c", ask("Taped")),
    line("d", ask("Faulted")),
  ];
  const { id, status } = await submit(openai, `\uFEFF${lines.join("\r\n")}\r\n`);
  expect([status, (await openai.batches.retrieve(id)).status]).toEqual(["validating", "in_progress"]);
  clock.advance(5000);
  const batch = await openai.batches.retrieve(id);
  expect(batch).toMatchObject({ status: "completed", request_counts: { total: 4, completed: 2, failed: 2 } });
  expect(await linesOf(openai, batch.output_file_id)).toEqual([
    ["a", "from a rule"],
    ["c", "from a cassette"],
  ]);
  expect(await linesOf(openai, batch.error_file_id)).toEqual([
    ["b", 400],
    ["d", 503],
  ]);
  expect((await openai.batches.list()).data).toEqual([batch]);
  await expect(openai.batches.cancel(id)).rejects.toMatchObject({ status: 409 });
});

test("a batch with a bad line fails whole, and a cancelled one uses no rule", async () => {
  const tape = (await tapeFor()).script(["unused"]);
  const openai = openaiFor(tape, "openai");
  const bad = await submit(
    openai,
    [line("a", {}), "{", line("a", {}), line("b", {}, "/v1/embeddings"), "{}"].join("\n"),
  );
  const { status, errors } = await openai.batches.retrieve(bad.id);
  expect([status, ...errors.data.map((error) => `${error.line} ${error.code}`)]).toEqual([
    "failed",
    "2 invalid_json_line",
    "3 duplicate_custom_id",
    "4 mismatched_url",
    "5 missing_required_parameter",
  ]);
  const { id } = await submit(openai, line("a", ask("Hi")));
  expect([(await openai.batches.cancel(id)).status, (await openai.batches.retrieve(id)).status]).toEqual([
    "cancelling",
    "cancelled",
  ]);
  expect(() => tape.verify()).toThrow("1 unused");
  await expect(
    openai.batches.create({ input_file_id: "file-none", endpoint, completion_window: "24h" }),
  ).rejects.toMatchObject({ param: "input_file_id" });
});

test("OpenAI's files keep their bytes, and can be deleted while they are listed", async () => {
  const tape = await tapeFor();
  const openai = openaiFor(tape, "openai");
  const bytes = Buffer.from([0, 255, 13, 10]);
  const upload = async (purpose = "user_data") =>
    openai.files.create({ file: await toFile(bytes, "é.bin"), purpose });
  const files = [await upload(), await upload(), await upload()];
  expect(await openai.files.waitForProcessing(files[0].id)).toMatchObject({ filename: "é.bin", bytes: 4 });
  expect(Buffer.from(await (await openai.files.content(files[0].id)).arrayBuffer())).toEqual(bytes);
  await expect(upload("fun")).rejects.toMatchObject({ status: 400, param: "purpose" });
  expect((await post(`${tape.baseURL("openai")}/files`, {})).status).toBe(400);
  const deleted = [];
  for await (const { id } of openai.files.list({ limit: 1 }))
    deleted.push((await openai.files.delete(id)).id);
  expect(deleted).toEqual(files.map(({ id }) => id).reverse());
  await expect(openai.files.retrieve(deleted[0])).rejects.toMatchObject({ status: 404 });
});

test("an Anthropic batch gives its results through tokentape, in its scope", async () => {
  const clock = manualClock();
  const tape = (await tapeFor({ clock, speed: 1 })).scope().script(["One.", "Two."]);
  const { batches } = anthropicFor(tape, "anthropic").messages;
  const requests = [message("a", "Hi"), message("b", "Hi", { max_tokens: undefined }), message("c", "Hi")];
  const [{ id }, other] = [await batches.create({ requests }), await batches.create({ requests })];
  expect(await batches.retrieve(id)).toMatchObject({ processing_status: "in_progress", results_url: null });
  await expect(batches.delete(id)).rejects.toThrow("still processing");
  expect((await batches.cancel(other.id)).processing_status).toBe("canceling");
  clock.advance(5000);
  expect(await collect(batches.results(id))).toMatchObject([
    { custom_id: "a", result: { type: "succeeded", message: { content: [{ text: "One." }] } } },
    { custom_id: "b", result: { type: "errored", error: { error: { type: "invalid_request_error" } } } },
    { custom_id: "c", result: { message: { content: [{ text: "Two." }] } } },
  ]);
  expect((await collect(batches.results(other.id))).map(({ result }) => result.type)).toEqual(
    Array(3).fill("canceled"),
  );
  expect(
    (await collect(batches.list({ limit: 1 }))).map(({ request_counts }) => request_counts),
  ).toMatchObject([{ canceled: 3 }, { succeeded: 2, errored: 1, processing: 0 }]);
  await batches.delete(id);
  await expect(batches.retrieve(id)).rejects.toMatchObject({ status: 404 });
  await expect(batches.create({ requests: [requests[0], requests[0]] })).rejects.toThrow("must be unique");
});

test("a batch's result keeps the digits of a 19-digit argument", async () => {
  const tape = await tapeFor();
  tape.reply({ toolCalls: [{ name: "f", arguments: { order: 1234567890123456789n } }] });
  const { batches } = anthropicFor(tape, "anthropic").messages;
  const { id } = await batches.create({ requests: [message("a", "Hi")] });
  const results = await fetch((await batches.retrieve(id)).results_url, { headers: { "x-api-key": "test" } });
  expect(await results.text()).toContain('{"order":1234567890123456789}');
});

test("Anthropic's files are uploaded, listed and deleted", async () => {
  const { files } = anthropicFor(await tapeFor(), "anthropic");
  const upload = () => files.upload({ file: new File(["hello"], "a.txt", { type: "text/plain" }) });
  const [one, other] = [await upload(), await upload()];
  expect(await files.retrieveMetadata(one.id)).toMatchObject({
    filename: "a.txt",
    mime_type: "text/plain",
    size_bytes: 5,
  });
  expect(await collect(files.list({ limit: 1 }))).toEqual([other, one]);
  await expect(files.download(one.id)).rejects.toThrow("not downloadable");
  await files.delete(one.id);
  expect(await collect(files.list())).toEqual([other]);
});

test("moderations give a result for each text, and flag nothing", async () => {
  const { moderations } = openaiFor(await tapeFor(), "openai");
  const { results } = await moderations.create({ input: ["one", "two"] });
  expect(results).toMatchObject(Array(2).fill({ flagged: false, categories: { "self-harm/intent": false } }));
  expect(
    (
      await moderations.create({
        input: [
          { type: "text", text: "a" },
          { type: "text", text: "b" },
        ],
      })
    ).results,
  ).toHaveLength(1);
  await expect(moderations.create({})).rejects.toMatchObject({ status: 400, param: "input" });
});
