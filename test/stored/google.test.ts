import { describe, expect, test } from "vitest";
import { genaiFor } from "../clients/genai.js";
import { collect } from "../support/collect.js";
import { post, tapeFor } from "../support/http.js";

const model = "gemini-2.5-flash";
const client = async () => genaiFor(await tapeFor(), "gemini");
const fileOf = (content, type = "text/plain") => ({ file: new Blob([content], { type }) });

describe("files", () => {
  test("are uploaded in chunks, listed by the page, and deleted", async () => {
    const { files } = await client();
    const large = await files.upload(fileOf(Buffer.alloc(9 * 2 ** 20, 1), "video/mp4"));
    expect(await files.get(large)).toMatchObject({
      sizeBytes: `${9 * 2 ** 20}`,
      mimeType: "video/mp4",
      state: "ACTIVE",
    });
    const small = await files.upload(fileOf("a"));
    const listed = await collect(await files.list({ config: { pageSize: 1 } }));
    expect(listed.map(({ name }) => name)).toEqual([small.name, large.name]);
    await files.delete(large);
    await expect(files.get(large)).rejects.toMatchObject({ status: 403 });
  });

  test("need no key at the URL that an upload is given", async () => {
    const started = await post(`${(await tapeFor()).url}/gemini/upload/v1beta/files`, { file: {} });
    const response = await fetch(started.headers.get("x-goog-upload-url"), { method: "POST", body: "abc" });
    expect((await response.json()).file.sizeBytes).toBe("3");
  });

  test("are uploaded in one multipart body", async () => {
    const part = (type, text) => `--b\r\nContent-Type: ${type}\r\n\r\n${text}\r\n`;
    const body = `${part("application/json", '{"file":{"displayName":"n"}}')}${part("text/plain", "abc")}--b--`;
    const headers = { "content-type": "multipart/related; boundary=b" };
    const response = await post(`${(await tapeFor()).url}/gemini/upload/v1beta/files`, body, { headers });
    expect((await response.json()).file).toMatchObject({
      displayName: "n",
      mimeType: "text/plain",
      sizeBytes: "3",
    });
  });
});

test("a cached content brings its tools and its tokens to a request", async () => {
  const { caches, models } = await client();
  const tools = [{ functionDeclarations: [{ name: "get_weather" }] }];
  const cache = await caches.create({ model, config: { contents: "A long text", tools, ttl: "60s" } });
  const config = { cachedContent: cache.name };
  const answer = await models.generateContent({ model, contents: "The weather in Oslo?", config });
  expect(answer.functionCalls[0].name).toBe("get_weather");
  expect(answer.usageMetadata.cachedContentTokenCount).toBe(cache.usageMetadata.totalTokenCount);
  await expect(
    models.generateContent({ model, contents: "Hi", config: { ...config, tools } }),
  ).rejects.toMatchObject({ status: 400 });
  const { expireTime } = await caches.update({ name: cache.name, config: { ttl: "120s" } });
  expect(Date.parse(expireTime) - Date.parse(cache.expireTime)).toBe(60_000);
  await caches.delete(cache);
  expect(await collect(await caches.list())).toEqual([]);
});

test("a batch is answered by the rules, from a list or from a file", async () => {
  const tape = (await tapeFor()).reply("Sleet");
  const { batches, files } = genaiFor(tape, "gemini");
  const request = { contents: [{ parts: [{ text: "Hi" }] }] };
  const inline = await batches.get(await batches.create({ model, src: [request] }));
  expect(inline.state).toBe("JOB_STATE_SUCCEEDED");
  expect(inline.dest.inlinedResponses[0].response.candidates[0].content.parts[0].text).toBe("Sleet");
  const { name } = await files.upload(fileOf(`\ufeff${JSON.stringify({ key: "first", request })}\r\n\r\n`));
  const { dest } = await batches.get(await batches.create({ model, src: name }));
  const results = await fetch(`${tape.url}/gemini/download/v1beta/${dest.fileName}:download?key=k`);
  expect(await results.json()).toMatchObject({ key: "first", response: { modelVersion: model } });
});

test("an interaction goes on from the one before it, and can be fetched", async () => {
  const { interactions } = await client();
  const tools = [{ type: "function", name: "get_weather" }];
  const first = await interactions.create({ model, input: "The weather in Oslo?", tools });
  const input = [{ type: "function_result", call_id: first.steps.at(-1).id, result: "Sleet" }];
  const { id } = await interactions.create({ model, previous_interaction_id: first.id, input, tools });
  expect((await interactions.get(id)).steps.at(-1).content[0].text).toContain("Sleet");
  await interactions.delete(id);
  await expect(interactions.get(id)).rejects.toThrow(/not found/);
});

test("a batch's file with a broken line is refused", async () => {
  const { batches, files } = await client();
  const { name } = await files.upload(fileOf('{"request":{}}\n{"request"'));
  await expect(batches.create({ model, src: name })).rejects.toThrow(/Line 2/);
});

test("a file search store takes documents, uploaded or imported", async () => {
  const { fileSearchStores: stores, files, operations } = await client();
  const { name } = await stores.create({ config: { displayName: "Notes" } });
  const operation = await stores.uploadToFileSearchStore({ fileSearchStoreName: name, ...fileOf("abc") });
  expect((await operations.get({ operation })).done).toBe(true);
  await stores.importFile({ fileSearchStoreName: name, fileName: (await files.upload(fileOf("a"))).name });
  const documents = await collect(await stores.documents.list({ parent: name }));
  expect(documents.map(({ sizeBytes }) => sizeBytes)).toEqual(["1", "3"]);
  expect(await collect(await stores.list())).toMatchObject([{ displayName: "Notes" }]);
});
