import { execFile, spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { VIEW_SCHEMAS } from "../../src/inspection/views.js";
import { indented } from "../../src/inspector/figures.js";
import { cleanEnv, startCli } from "../support/cli.js";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, chat, post, rawRequest, readerOf, tapeFor } from "../support/http.js";
import { read, streamed } from "./traffic.js";

const KEY = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hj3Pd5Fs0Gy";
const control = ({ url }, path, options = {}) => fetch(`${url}/_tokentape/${path}`, options);
const detailOf = async (tape, id = 1) => VIEW_SCHEMAS.RequestDetail.parse(await read(tape, `requests/${id}`));

async function send(tape, body, headers = {}) {
  const text = await (await chat(tape, body, { headers })).text();
  await tape.requests.at(-1).ended;
  return text;
}

describe("the page's files", () => {
  const starters = {
    source: () => tapeFor(),
    "ES module bundle": () => startCli(["serve", "--cassettes", scratchFolder()]),
    "CommonJS bundle": async () => {
      const tape = await createRequire(import.meta.url)("../../dist/index.cjs").startTape({ env: {} });
      onTestFinished(() => tape.close());
      return tape;
    },
  };

  test.each(Object.keys(starters))("are served from the %s, under a strict policy", async (name) => {
    const tape = await starters[name]();
    const page = await control(tape, "");
    expect(page.headers.get("content-security-policy")).toMatch(
      /^default-src 'none';.*frame-ancestors 'none'/,
    );
    const assets = (await page.text()).match(/assets\/[\w.]+/g);
    expect(assets).toHaveLength(3);
    for (const asset of assets) expect((await control(tape, asset)).status).toBe(200);
    // The thread that reads a response is a file of its own too.
    await (await chat(tape, { model: "m" })).text();
    expect((await detailOf(tape)).response.answer.error).toContain("messages");
  });

  test.each(["assets/..", "assets/../../cli.js", "assets/..%2f..%2fcli.js", "assets/none.js"])(
    "do not include %s",
    async (path) => {
      const { status, text } = await rawRequest((await tapeFor()).url, { path: `/_tokentape/${path}` });
      expect([status, JSON.parse(text).error.message]).toEqual([404, expect.stringContaining("has no GET")]);
    },
  );

  test.each(["feed", "requests/1", "cassettes", "cassettes/a"])(
    "can be linked to from another site, and %s cannot",
    async (path) => {
      const tape = await tapeFor();
      const options = { headers: { referer: "https://example.com/" } };
      expect((await control(tape, "", options)).status).toBe(200);
      expect((await control(tape, path, options)).status).toBe(403);
    },
  );
});

describe("the feed", () => {
  test("sends an ended request once, an open one each time, and says which are left", async () => {
    const tape = await tapeFor();
    await send(tape, ask("ended"));
    const open = readerOf(await chat(tape, streamed("open"), { headers: { "x-tokentape-fault": "stall" } }));
    await read(tape, "requests/1/conversation");
    const first = VIEW_SCHEMAS.Feed.parse(await read(tape, "feed"));
    expect(first).toMatchObject({ held: [[1, 2]], rows: [{ prompt: "ended" }, { outcome: "streaming" }] });

    await open.cancel();
    await tape.requests[1].ended;
    // This waits until every answer has been read.
    await read(tape, "requests/2/conversation");
    const second = await read(tape, `feed?since=${first.cursor}`);
    expect(second.rows).toMatchObject([{ id: 2, outcome: "aborted", faults: ["stall"] }]);
    expect((await read(tape, `feed?since=${second.cursor}`)).rows).toEqual([]);
    expect((await read(tape, "feed?since=another-run.99")).rows).toHaveLength(2);
    tape.reset();
    expect((await read(tape, `feed?since=${second.cursor}`)).held).toEqual([]);
  });

  test("shows the root every scope, and a scope only itself", async () => {
    const tape = await tapeFor();
    const [one, other] = [tape.scope("one"), tape.scope("other")];
    for (const scope of [one, other, tape]) await send(scope, ask("hi"));
    expect((await read(tape, "feed")).rows.map(({ scope }) => scope)).toEqual(["one", "other", ""]);
    expect(await read(other, "feed")).toMatchObject({ scope: "other", held: [[2, 2]], rows: [{ id: 2 }] });
    const statuses = await Promise.all(
      [1, 2, 3].map(async (id) => (await control(other, `requests/${id}`)).status),
    );
    expect(statuses).toEqual([404, 200, 404]);
    expect((await detailOf(tape, 1)).request.curl).toContain(`${one.url}/openai/`);
    expect(await read(tape, "requests")).toMatchObject([{ id: 3 }]);
  });
});

describe("one request", () => {
  const requests = {
    "/leiolai/v1/responses": { model: "m", input: "Weather?", stream: true },
    "/anthropic/v1/messages": ask("Weather?", { max_tokens: 500, stream: true }),
    "/openai/v1/chat/completions": ask("Weather?"),
  };

  test.each(Object.keys(requests))("to %s has its answer, and the bytes that were sent", async (path) => {
    const tape = await tapeFor();
    tape.reply({ text: "Let me see ☀.", toolCalls: [{ name: "forecast", arguments: { city: "Oslo" } }] });
    const headers = {
      authorization: "Bearer private",
      "anthropic-version": "2023-06-01",
      "x-tokentape-fault": "split",
    };
    const body = path.includes("leiolai") ? { ...requests[path], model: "leiolai-1" } : requests[path];
    const sent = await (await post(tape.url + path, body, { headers })).text();
    const { request, response } = await detailOf(tape);
    expect(request.messages).toEqual([{ role: "user", text: "Weather?" }]);
    expect(response.frames.map(({ text }) => text).join("")).toBe(sent);
    expect(response.answer.choices[0].parts).toEqual([
      { type: "text", text: "Let me see ☀." },
      { type: "tool", id: expect.any(String), name: "forecast", text: '{"city":"Oslo"}' },
    ]);
  });

  test("names a near miss of a generated answer, and no far one", async () => {
    const cassettes = scratchFolder();
    writeFile(cassettes, "a.json", cassetteOf(ask("What is the weather in Oslo?"), "Sunny."));
    const tape = await tapeFor({ cassettes, strict: false });
    await send(tape, ask("What is the weather in Oslo!"));
    await send(tape, ask("Something else entirely"));
    expect((await detailOf(tape, 1)).nearest).toMatchObject({
      file: "a.json",
      changes: [{ title: "the user's words changed" }],
    });
    expect((await detailOf(tape, 2)).nearest).toBeUndefined();
  });

  test.skipIf(spawnSync("curl", ["--version"]).error)(
    "has a curl command that sends the same again",
    async () => {
      const tape = await tapeFor();
      const url = `${tape.url}/openai/v1/chat/completions?a[]='$(echo)'`;
      const prompt = 'it\'s `echo no` $(echo no) $HOME \\ "quoted"\n☀';
      const body = `{"seed":12345678901234567891,${JSON.stringify(ask(prompt)).slice(1)}`;
      const form = new FormData();
      form.set("note", "@not-a-file; it's text");
      const headers = { "x-note": "it's $HOME", authorization: `Bearer ${KEY}` };
      await (await post(url, body, { headers })).text();
      await (
        await post(url, Buffer.from([0xff, 0, 0x27]), {
          headers: { ...headers, "content-type": "audio/wav" },
        })
      ).text();
      await (await fetch(url, { method: "POST", body: form, headers })).text();

      for (const {
        id,
        request: { headers: _headers, ...original },
      } of await read(tape, "requests")) {
        const { curl } = (await detailOf(tape, id)).request;
        expect(curl).toMatch(/Bearer \$\{OPENAI_API_KEY/);
        await promisify(execFile)("sh", ["-c", curl], { env: cleanEnv });
        const { headers: again, ...repeated } = (await read(tape, "requests")).at(-1).request;
        expect(repeated).toEqual(original);
        expect(again["x-note"]).toBe("it's $HOME");
      }
    },
  );
});

describe("no part of a secret reaches the page", () => {
  const pieces = ["The key is ", ...KEY.match(/.{1,6}/g), " you see."];
  const authorization = `Bearer ${KEY}`;
  const expectClean = (...views) => {
    for (const piece of pieces.slice(1, -2)) expect(JSON.stringify(views)).not.toContain(piece);
  };

  test.each(["coalesce", "split", "reframe"])("when it spans deltas, under %s", async (fault) => {
    const tape = await tapeFor();
    const scope = tape.scope(`scope-${KEY}`).reply({ chunks: pieces });
    const body = { ...streamed(`${"x ".repeat(90)}${KEY}`), store: true, metadata: { [KEY]: KEY } };
    const faults = JSON.stringify([fault, { type: "insert", after: 0, raw: `: ${KEY}\n\n` }]);
    await send(scope, body, { authorization, "x-echo": KEY, "x-tokentape-fault": faults });
    const detail = await detailOf(tape);
    expect(detail.response.answer.choices[0].parts[0].text).toMatch(
      /^The key is \[REDACTED[^\]]*\] you see\.$/,
    );
    expectClean(detail, await read(tape, "feed"));
  });

  test("when the stream has stopped inside it", async () => {
    const tape = await tapeFor();
    tape.reply({ chunks: pieces });
    const headers = { authorization, "x-tokentape-fault": '{"type":"stall","after":7}' };
    await readerOf(await chat(tape, streamed("hi"), { headers })).until(pieces[5]);
    const detail = await detailOf(tape);
    expect(detail.response.answer.choices[0].parts[0].text).toMatch(/^The key is \[REDACTED[^\]]*\]$/);
    expectClean(detail);
  });

  test("when a cassette was edited by hand", async () => {
    const cassettes = scratchFolder();
    const cassette = { ...cassetteOf(streamed(`Use ${KEY}`), ""), note: KEY };
    Object.assign(cassette.takes[0], {
      headers: { "content-type": "text/event-stream", "x-echo": KEY },
      frames: pieces.map((content, at) => [
        at,
        `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`,
      ]),
    });
    writeFile(cassettes, `${KEY}.json`, cassette);
    const tape = await tapeFor({ cassettes, env: { OPENAI_API_KEY: KEY } });
    await send(tape, streamed(`Use ${KEY} now`));
    writeFile(cassettes, `broken-${KEY}.json`, `{"version": ${KEY}}`);
    await expect.poll(async () => (await read(tape, "cassettes")).problems).toHaveLength(1);

    const cassetteList = VIEW_SCHEMAS.CassetteList.parse(await read(tape, "cassettes"));
    const shown = VIEW_SCHEMAS.CassetteDetail.parse(await read(tape, `cassettes/${cassetteList.rows[0].id}`));
    const miss = await detailOf(tape);
    expect(shown.response.answer.choices[0].parts[0].text).toMatch(
      /^The key is \[REDACTED[^\]]*\] you see\.$/,
    );
    expect(miss.nearest.bodies.recorded).toContain("Use [REDACTED");
    expectClean(cassetteList, shown, miss);
  });
});

describe("cassettes", () => {
  test("are loaded only by an id that the list gave", async () => {
    const outer = scratchFolder();
    const outside = writeFile(outer, "outside.json", cassetteOf(ask("outside"), "no"));
    writeFile(outer, "in/a.json", cassetteOf(ask("inside"), "one", "two"));
    const tape = await tapeFor({ cassettes: join(outer, "in") });
    const { rows, cursor } = await read(tape, "cassettes");
    expect(rows).toMatchObject([{ file: "a.json", prompt: "inside", statuses: [200, 200] }]);
    expect((await control(tape, `cassettes?since=${cursor}`)).status).toBe(204);
    for (const path of ["../outside.json", outside, "a.json"]) {
      expect((await control(tape, `cassettes/${encodeURIComponent(path)}`)).status).toBe(404);
    }
    const take = (number) => control(tape, `cassettes/${rows[0].id}?take=${number}`);
    expect((await (await take(2)).json()).response.answer.choices[0].parts[0].text).toBe("two");
    expect([(await take(3)).status, (await take("x")).status]).toEqual([404, 400]);
  });

  test.skipIf(!hasCorpus)("of real traffic are each shown with their recorded body", async () => {
    const cassettes = scratchFolder();
    for (const [index, { request, response }] of exchanges.entries()) {
      const { method, path, body } = request;
      const take = {
        status: response.status,
        headers: response.headers,
        headersAt: 0,
        ending: "finish",
        frames: [[1, response.body]],
      };
      writeFile(cassettes, `${index}.json`, {
        version: 1,
        request: { provider: "real", method, path: path.split("?")[0], body },
        takes: [take],
      });
    }
    const tape = await tapeFor({ cassettes });
    const { rows } = await read(tape, "cassettes");
    expect(rows).toHaveLength(exchanges.length);
    for (const { id, file } of rows) {
      const { frames } = VIEW_SCHEMAS.CassetteDetail.parse(await read(tape, `cassettes/${id}`)).response;
      const shown = frames.map(({ text }) => text).join("");
      const { body } = exchanges[Number.parseInt(file, 10)].response;
      // Account ids and passwords are redacted, and deltas that held the rest of one are emptied.
      const [start] = shown.split("[REDACTED");
      expect(start === shown ? body : body.slice(0, start.length)).toBe(start);
      expect(shown.length).toBeGreaterThanOrEqual(body.length * 0.7);
    }
  });

  test("keep every digit of an argument that the response holds as an object", async () => {
    const cassettes = scratchFolder();
    const cassette = cassetteOf({ contents: [{ parts: [{ text: "Find it" }] }] }, "");
    Object.assign(cassette.request, { provider: "gemini", path: "/v1beta/models/m:generateContent" });
    const args = '{"order":1234567890123456789}';
    cassette.takes[0].frames = [
      [0, `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"find","args":${args}}}]}}]}`],
    ];
    writeFile(cassettes, "a.json", cassette);
    expect((await read(await tapeFor({ cassettes }), "cassettes")).rows[0].answer).toBe(`find(${args})`);
  });

  test("are an empty list with no folder", async () => {
    expect(await read(await tapeFor(), "cassettes")).toMatchObject({ rows: [], problems: [] });
  });
});

test("rules can be listed by their reach", async () => {
  const tape = await tapeFor();
  tape.reply("always").rule({ faults: ["reset"], times: 1, reach: "any" });
  expect(await read(tape, "rules?reach=any")).toMatchObject([{ id: 2 }]);
  expect(await read(tape, "rules?reach=each")).toMatchObject([{ id: 1 }]);
  expect((await control(tape, "rules?reach=far")).status).toBe(400);
});

test("the page indents JSON as JSON.stringify does", () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
    expect(indented(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
  });
  fc.assert(property, { seed: 1 });
});
