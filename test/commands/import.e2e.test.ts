import { readdirSync, readFileSync, renameSync, truncateSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { brotliCompressSync, deflateRawSync, gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { folderName } from "../../src/cassettes/names.js";
import { frameBytes, takeBody } from "../../src/cassettes/take.js";
import { eventStream } from "../../src/framing/eventstream.js";
import { buildProfiles, PROVIDER_NAME } from "../../src/providers/index.js";
import { decompressorFor } from "../../src/support/compression.js";
import { Hosts } from "../../src/upkeep/import/hosts.js";
import { parseYamlData } from "../../src/upkeep/import/yaml-data.js";
import { corpusFolder, exchanges, hasCorpus } from "../support/corpus.js";
import { cassetteFiles, readCassettes, writeFile } from "../support/folders.js";
import { ask, chat, post, tapeFor } from "../support/http.js";
import { chatStream, chunk } from "../support/upstream.js";
import { harEntry, harOf, project, SECRET } from "./support.js";

const STREAM = chatStream("Hé", "llo", " 🌍");
const URL_LINE = "uri: https://api.openai.com/v1/chat/completions";
const halves = (bytes, encoding) =>
  JSON.stringify([bytes.subarray(0, 7), bytes.subarray(7)].map((half) => half.toString(encoding)));
const base64 = (content) => Buffer.from(content).toString("base64");
const encoded = (encoding) => ({ headers: { "Content-Encoding": encoding } });
const asked = (name) => JSON.stringify(ask(name));

const vcrPy =
  (response, request = (name) => `body: '${asked(name)}'`) =>
  (name) =>
    `interactions:
- request:
    ${request(name)}
    method: POST
    ${URL_LINE}
  response:
    ${response}
version: 1
`;
const ruby = (body) => (name) =>
  `---
http_interactions:
- request:
    method: post
    ${URL_LINE}
    body: { encoding: UTF-8, string: '${asked(name)}' }
  response:
    status: { code: 200, message: OK }
    headers:
      !binary "${base64("Content-Type")}": [text/event-stream]
    body:
      ${body}
  recorded_at: Wed, 19 Aug 2026 14:34:11 GMT
`;
const har = (content, options, creator) => (name) =>
  JSON.stringify(harOf([harEntry(ask(name), content, options)], creator));
const PY_OK = `status: {code: 200}\n    body: {string: ${JSON.stringify(STREAM)}}`;

/** Made-up files in each tool's manner. All hold the same stream. */
const SPELLINGS = {
  chrome: har({ text: STREAM }, { ...encoded("br"), sent: { ":authority": "api.openai.com" } }),
  firefox: har(
    { text: base64(STREAM), encoding: "base64" },
    { headers: { ":status": "200", "x-a": "1\n2", "x-b": "→" } },
  ),
  pollyHex: har({ text: halves(gzipSync(STREAM), "hex") }, encoded("gzip"), "Polly.JS"),
  pollyBrotli: har(
    { text: halves(brotliCompressSync(STREAM), "base64"), encoding: "base64" },
    encoded("br"),
    "Polly.JS",
  ),
  pollyBinary: har({ text: Buffer.from(STREAM).toString("hex"), _isBinary: true }, {}, "Polly.JS"),
  rawDeflate: har({ text: base64(deflateRawSync(STREAM)), encoding: "base64" }, encoded("deflate")),
  windows: (name) =>
    `\uFEFF${ruby(`string: |+\n${STREAM.trimEnd().replace(/^(?=.)/gm, "        ")}\n`)(name)}`.replaceAll(
      "\n",
      "\r\n",
    ),
  rubyBinary: ruby(`string: !binary |-\n        ${base64(STREAM)}`),
  rubyBase64: ruby(`base64_string: |\n        ${base64(gzipSync(STREAM))}`),
  rubyQuote: ruby(`string: '${STREAM.replace(/\n\n(?=.)/g, "\n\n\n        ")}\n'`),
  rubyJson: (name) =>
    JSON.stringify(parse(ruby(`base64_string: ${base64(STREAM)}`)(name), { logLevel: "error" })),
  pyJson: (name) => JSON.stringify(parse(vcrPy(PY_OK)(name))),
  pyGzip: vcrPy(
    `status: {code: 200}\n    headers: {Content-Encoding: [gzip]}\n    body: {string: !!binary ${base64(gzipSync(STREAM))}}`,
  ),
  pyHttpx: vcrPy(`status_code: 200\n    content: !!python/unicode ${JSON.stringify(STREAM)}`),
  pyParsed: vcrPy(PY_OK, (name) => `parsed_body: ${asked(name)}`),
  pyTags: vcrPy(
    `${PY_OK}\n    headers:\n      ? !!python/object/new:multidict._multidict.istr [Content-Type]\n      : [text/event-stream]`,
    (name) =>
      `body: !!python/object/new:_io.BytesIO {state: !!python/tuple [!!binary ${base64(asked(name))}, 0, null]}`,
  ),
  pyZipped: (name) => gzipSync(vcrPy(PY_OK)(name)),
};

test("every spelling of one stream replays as that stream", async () => {
  const names = Object.keys(SPELLINGS);
  const { json, cassettes } = project(Object.fromEntries(names.map((name) => [name, SPELLINGS[name](name)])));
  const { data, status } = await json(["import", ...names]);
  expect([data.failures, status]).toEqual([[], 0]);
  const tape = await tapeFor({ cassettes });
  for (const name of names) {
    const response = await chat(tape, ask(name));
    expect([response.headers.get("content-type"), await response.text()], name).toEqual([
      expect.stringContaining("text/event-stream"),
      STREAM,
    ]);
  }
});

test("repeats become takes in order of time, and a second import changes nothing", async () => {
  const at = (second, text) =>
    harEntry(
      ask("hi"),
      { text: chatStream(text) },
      { startedDateTime: `2026-01-01T00:00:0${second}Z`, time: 50 },
    );
  const { json, cassettes } = project({ "in/a.har": harOf([at(2, "two"), at(1, "one"), at(2, "three")]) });
  await json(["import", "in", "in/a.har"]);
  const first = readCassettes(cassettes);
  const takes = first.flatMap((cassette) => cassette.takes);
  expect(takes.map((take) => takeBody(take).toString())).toEqual(
    ["one", "two", "three"].map((text) => chatStream(text)),
  );
  expect(takes.map(({ recordedAt }) => recordedAt.slice(17))).toEqual(["01.000Z", "02.000Z", "02.001Z"]);
  const renamed = join("in", "a", "renamed.json");
  renameSync(join(cassettes, cassetteFiles(cassettes)[0]), join(cassettes, renamed));
  const { data, status } = await json(["import", "in/a.har"]);
  expect([status, data.imported, data.existing[0].file]).toEqual([0, [], join("cassettes", renamed)]);
  expect(readCassettes(cassettes)).toEqual(first);
});

test("each source file gets a folder of its own, so that one test never has another's answer", async () => {
  const answering = (code) => vcrPy(`status: {code: ${code}}\n    body: {string: '{}'}`)("hi");
  const { json, cassettes } = project({
    "tests/cassettes/test_chat/test_bad_key.yaml": answering(401),
    "tests/cassettes/test_chat/test_hello.yaml": answering(200),
    "tests/cassettes/test_chat/test_hello.yml": answering(201),
    "tests/cassettes/test_chat/test_model[gpt-4o].yaml": answering(404),
  });
  const { data } = await json(["import", "tests/cassettes"]);
  const names = ["test_bad_key", "test_hello", "test_hello #2", "test_model[gpt-4o]"];
  const folders = names.map((name) => `tests/test_chat/${folderName(name)}`);
  const used = data.imported.map(({ file }) => dirname(relative("cassettes", file)).replaceAll(sep, "/"));
  expect(used.sort()).toEqual(folders.toSorted());
  const tape = await tapeFor({ cassettes });
  const statuses = folders.map(async (folder) => (await chat(tape.scope({ folder }), ask("hi"))).status);
  expect(await Promise.all(statuses)).toEqual([401, 200, 201, 404]);
});

test("a login's password, token and cookie are stored nowhere, also where another call repeats them", async () => {
  const [password, token, cookie] = ["hunter2!", "t0k3n-0f-th3-d4y", "c00k1e-v4lue-77"];
  const login = harEntry(
    { email: "bob@example.com", password },
    { text: JSON.stringify({ token }), mimeType: "application/json" },
    { url: "https://app.example/api/login", headers: { "set-cookie": `sid=${cookie}; Path=/` } },
  );
  const form = harEntry({}, { text: "ok", mimeType: "text/plain" }, { url: "https://app.example/session" });
  form.request.postData = {
    mimeType: "application/x-www-form-urlencoded",
    params: [{ name: "user[password]", value: "swordfish" }],
  };
  const echo = harEntry(ask(`Is ${password} safe with ${token}?`), { text: chatStream(token, " ", cookie) });
  const { run, cassettes } = project({ "a.har": harOf([echo, login, form]) });
  const { stdout } = await run(["import", "a.har"]);
  expect(stdout).toContain("without 1 password, 1 token");
  expect(stdout + JSON.stringify(readCassettes(cassettes))).not.toMatch(/hunter2|t0k3n|c00k1e|swordfish/);
});

test("Playwright's bodies are read from beside the HAR, and from nowhere else", async () => {
  const [sent, answer] = [`${"a".repeat(40)}.json`, `${"b".repeat(40)}.dat`];
  const entry = (name) => {
    const made = harEntry({}, { size: STREAM.length, _file: name });
    made.request.postData = { mimeType: "application/json", text: "", params: [], _file: sent };
    return made;
  };
  const { json, cassettes } = project({
    "in/a.har": harOf([answer, "../private.txt", "absent.dat"].map(entry), "Playwright"),
    [`in/${sent}`]: asked("hi"),
    [`in/${answer}`]: STREAM,
    "private.txt": "mine",
  });
  const { data } = await json(["import", "in"]);
  expect(data.failures.map(({ reason }) => reason)).toEqual(
    ["outside the HAR's folder", "no such file in the HAR's folder"].map((reason) =>
      expect.stringContaining(reason),
    ),
  );
  expect(await (await chat(await tapeFor({ cassettes }), ask("hi"))).text()).toBe(STREAM);
});

test("a placeholder in a path or a query is named, unless it stands for a credential", async () => {
  const at = (target) => ruby("string: '{}'")("hi").replace("/v1/chat/completions", target);
  const { json } = project({
    "in/path.yml": at("/v1/projects/<PROJECT_ID>/run"),
    "in/query.yml": at("/v1/run?team=%3CTEAM%3E"),
    "in/key.yml": at("/v1/run?key=<API_KEY>"),
  });
  const { data, status } = await json(["import", "in"]);
  expect(data.failures.map(({ reason }) => /placeholder (\S+),/.exec(reason)?.[1])).toEqual([
    "<PROJECT_ID>",
    "<TEAM>",
  ]);
  expect([status, data.imported.length]).toEqual([1, 1]);
});

test("a binary event stream is cut into its frames, and a mangled one is refused", async () => {
  const frames = ["Hé", "llo"].map((text) =>
    eventStream.encode({ event: "contentBlockDelta", data: JSON.stringify({ delta: { text } }) }, 0),
  ) as Buffer[];
  const url = "https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse-stream";
  const entries = [
    harEntry(
      { messages: [] },
      { text: base64(Buffer.concat(frames)), encoding: "base64", mimeType: "" },
      { url },
    ),
    harEntry({}, { text: Buffer.concat(frames).toString(), mimeType: eventStream.contentType }, { url }),
  ];
  const { json, cassettes } = project({ "a.har": harOf(entries) });
  const { data } = await json(["import", "a.har"]);
  expect(data.failures).toMatchObject([{ entry: 2, reason: expect.stringContaining("not saved intact") }]);
  const [{ request, takes }] = readCassettes(cassettes);
  expect([request.provider, takes[0].frames.map(frameBytes)]).toEqual(["bedrock", frames]);
});

test("zstd is read where Node has it, and named where it does not", async () => {
  // One raw block, which needs no compressor.
  const header = Buffer.from("28b52ffd2002110000", "hex");
  const content = { text: base64(Buffer.concat([header, Buffer.from("{}")])), encoding: "base64" };
  const { json, cassettes } = project({ "a.har": harOf([harEntry(ask("hi"), content)]) });
  const { data } = await json(["import", "a.har"]);
  if (decompressorFor("zstd")) expect(takeBody(readCassettes(cassettes)[0].takes[0]).toString()).toBe("{}");
  else expect(data.failures[0].reason).toContain("from version 22.15");
});

test("secrets from headers, the URL and the config are stored and printed nowhere", async () => {
  const key = "8f3kd92jf83k";
  const entries = [
    harEntry(
      ask(`MRN-77 ${SECRET}`),
      { text: chatStream(key.slice(0, 5), key.slice(5)) },
      {
        url: "https://user:pa55w0rd@llm.example.com/v1/chat/completions?key=q1w2e3r4t5",
        sent: { Authorization: `Bearer ${key}`, "x-private": "header-value" },
        headers: { "Set-Cookie": "id=c00k1ec00k1e" },
      },
    ),
    harEntry(ask(key), { text: STREAM }),
    harEntry(
      ask("lost"),
      {},
      { url: `https://user:pa55w0rd@llm.example.com/${key}?key=q1w2e3r4t5`, status: 0 },
    ),
  ];
  const { run, cassettes } = project({
    "a.har": harOf(entries),
    "tokentape.config.json": { redact: ["MRN-\\d+"] },
  });
  const { stdout } = await run(["import", "a.har"]);
  expect(cassetteFiles(cassettes)).toHaveLength(2);
  expect(stdout + JSON.stringify(readCassettes(cassettes))).not.toMatch(
    /8f3kd|92jf|Zx9Qw|MRN-77|pa55|q1w2|c00k1e|header-value/i,
  );
  expect(stdout).toMatch(/https:\/\/llm.example.com\/v1 +-> +http:\/\/127.0.0.1:8273\/llm-example\/v1/);
});

test("a stream is paced within the HAR's own times, and marked", async () => {
  const entry = harEntry(
    ask("hi"),
    { text: STREAM },
    { time: 1500, timings: { connect: 500, wait: 400, receive: 600 } },
  );
  const { run, cassettes } = project({ "a.har": harOf([entry]) });
  await run(["import", "a.har"]);
  const [take] = readCassettes(cassettes)[0].takes;
  expect(take).toMatchObject({ timing: "estimated", headersAt: 400 });
  expect(take.frames.map(([at]) => at)).toEqual([550, 700, 1000, 1000, 1000]);
});

test("entries that cannot be taken are named, and the rest is imported", async () => {
  const entry = (name, content, options) => harEntry(ask(name), content, options);
  const form = entry(
    "form",
    { text: "{}", mimeType: "application/json" },
    { url: "https://api.openai.com/form" },
  );
  form.request.postData = {
    mimeType: "multipart/form-data; boundary=x",
    params: [{ name: "a", value: "1" }],
  };
  const preflight = entry("preflight", {}, { status: 204 });
  preflight.request.method = "OPTIONS";
  const aborted = entry("aborted", { text: chunk("Hi") });
  aborted.response._error = "net::ERR_ABORTED";
  const entries = [
    entry("blocked", {}, { status: 0 }),
    entry("unsaved", { size: 120 }),
    entry("unsaved stream", { size: 0 }),
    entry("damaged", { text: base64(gzipSync(STREAM).subarray(0, 30)), encoding: "base64" }),
    entry("bomb", { text: base64(gzipSync(Buffer.alloc(65 * 1024 * 1024))), encoding: "base64" }),
    { request: {} },
    preflight,
    entry("script", { text: "x" }, { _resourceType: "script" }),
    form,
    aborted,
  ];
  const { json, cassettes } = project({ "a.har": harOf(entries) });
  const { data, status } = await json(["import", "a.har"]);
  const reasons = data.failures.sort((one, other) => one.entry - other.entry).map(({ reason }) => reason);
  const expected = [
    "status 0",
    "not saved",
    "not saved",
    "is damaged",
    "over 64 MB",
    "request.method: is required",
  ];
  expect(reasons).toEqual(expected.map((reason) => expect.stringContaining(reason)));
  expect([status, data.ignored.length]).toEqual([1, 2]);
  expect(readCassettes(cassettes)).toMatchObject([
    { takes: [{ ending: "cut" }] },
    { request: { parts: [{ name: "a", text: "1" }] } },
  ]);
});

test("a file of another kind, a broken one or one past a limit is named with the reason", async () => {
  const levels = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  const files = {
    "notes.txt": ["Dear all: hello\n\t- [", "not a file of HAR"],
    "package.json": ["{}", "not a file of HAR"],
    "har.zip": [Buffer.from("504b030414000000", "hex"), "unpack it"],
    "empty.har": ["", "the file is empty"],
    "half.har": ['{"log":\n{"entries":[{"a', "not valid JSON"],
    "half.yaml": [`interactions:\n- request: '${SECRET}`, "not valid YAML"],
    "fenced.har": ['```json\n{"log":{}}\n```', "a Markdown fence"],
    "photo.har": [Buffer.from([0xff, 0xd8, 0xff]), "not UTF-8 text"],
    "bomb.yaml": [`l0: &l0 ha\n${levels.join("\n")}\ninteractions: *l12`, "its aliases expand too far"],
    "loop.yaml": ["interactions: &a [*a]", "follows no whole anchor"],
    "deep.yaml": [`interactions: ${"[".repeat(300)}${"]".repeat(300)}`, "levels deep"],
    "dashes.yaml": [`interactions:\n${"- ".repeat(100_000)}a`, "levels deep"],
    "code.yaml": ["interactions: !!python/object/apply:os.system [echo hi]", "not a file of HAR"],
    "huge.har": ["", "over 256 MB"],
  };
  const { json, cwd } = project({ "good.yaml": SPELLINGS.pyHttpx("good") });
  for (const [name, [content]] of Object.entries(files)) writeFile(cwd, name, content);
  truncateSync(join(cwd, "huge.har"), 300 * 1024 * 1024);
  const { data, status } = await json(["import", ...Object.keys(files), "absent.har", "good.yaml"]);
  expect(data.failures).toEqual([
    ...Object.entries(files).map(([file, [, reason]]) => ({ file, reason: expect.stringContaining(reason) })),
    { file: "absent.har", reason: "cannot be read: no such file" },
  ]);
  expect([status, data.imported.length]).toEqual([1, 1]);
});

describe("YAML", () => {
  test("scalars are typed as PyYAML writes them", () => {
    expect(
      parseYamlData("{n: 1, y: y, a: 1e3, b: 1.0e-05, c: '1', d: null, e: 9007199254740993, f: 2026-01-01}"),
    ).toEqual({
      ...{ n: 1, y: "y", a: "1e3", b: 0.00001, c: "1", d: null },
      ...{ e: { $integer: "9007199254740993" }, f: "2026-01-01" },
    });
  });

  test("any text survives", () => {
    const property = fc.property(
      fc.array(fc.string({ unit: fc.constantFrom(..."a'\": \n#-é") })),
      (texts) => {
        expect(parseYamlData(stringify({ texts }))).toEqual(parse(stringify({ texts })));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("hosts", () => {
  const profiles = buildProfiles({
    groq: { upstream: "https://api.groq.com/openai" },
    proxy: { extends: "openai", upstream: "https://gateway.example/llm/v1" },
  });

  test.each([
    ["https://API.avey.ai:443/llm/responses", "/avey/llm", "/llm/responses"],
    ["https://api.anthropic.com/v1/messages?beta=true", "/anthropic", "/v1/messages?beta=true"],
    ["https://api.groq.com/openai/v1/models", "/groq/v1", "/v1/models"],
    ["https://gateway.example/llm/v1/responses", "/proxy/v1", "/v1/responses"],
    ["https://generativelanguage.googleapis.com/v1beta/models", "/gemini", "/v1beta/models"],
    ["https://<LOCATION>-aiplatform.googleapis.com/v1beta1/models", "/vertex", "/v1beta1/models"],
    ["https://acme.openai.azure.com/openai/v1/responses", "/azure/openai/v1", "/openai/v1/responses"],
    ["https://openai.example/v1/responses", "/openai-example/v1", "/v1/responses"],
    ["http://127.0.0.1:11434/api/chat", "/ollama", "/api/chat"],
    ["<OPENAI_BASE_URL>/chat/completions", "/openai/v1", "/v1/chat/completions"],
  ])("%s is below %s", (url, basePath, target) => {
    expect(new Hosts(profiles).placeOf(url)).toMatchObject({ basePath, target });
  });

  test("unknown hosts get valid names of their own", () => {
    const property = fc.property(fc.uniqueArray(fc.domain()), (domains) => {
      const hosts = new Hosts(profiles);
      const names = domains.map((domain) => hosts.placeOf(`https://${domain}/`).provider);
      expect(new Set(names.filter((name) => PROVIDER_NAME.test(name))).size).toBe(domains.length);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe.skipIf(!hasCorpus)("real files", () => {
  const folder = join(corpusFolder, "foreign-cassettes");

  /** Reads a file with none of the importer's code. */
  function recordedIn(text) {
    const customTags = [{ tag: "!binary", resolve: (source) => Buffer.from(source, "base64") }];
    const { log, interactions, http_interactions: rubyInteractions } = parse(text, { customTags });
    const fromHar = log?.entries.map(({ request, response: { status, content } }) => {
      const chunks = content.encoding
        ? JSON.parse(content.text).map((piece) => Buffer.from(piece, "base64"))
        : [];
      return [
        request.url,
        request.postData.text,
        status,
        content.encoding ? Buffer.concat(chunks) : content.text,
      ];
    });
    return (
      fromHar ??
      (interactions ?? rubyInteractions).map(({ request, response }) => {
        return [request.uri, request.body.string ?? request.body, response.status.code, response.body.string];
      })
    );
  }

  test.each(hasCorpus ? readdirSync(folder) : [])("%s replays with its recorded body", async (name) => {
    const { json, cassettes } = project();
    const { data, status } = await json(["import", join(folder, name)]);
    expect(status).toBe(0);
    const tape = await tapeFor({ cassettes });
    const [{ recorded, baseURL }] = data.baseURLs;
    for (const [url, sent, code, body] of recordedIn(readFileSync(join(folder, name), "utf8"))) {
      const response = await post(url.replace(recorded, tape.url + new URL(baseURL).pathname), sent);
      const expected = (body[0] === 0x1f ? gunzipSync(body) : body).toString();
      expect([response.status, await response.text()]).toEqual([code, expected]);
    }
  });

  test("every real exchange imports from a HAR, and check finds nothing", async () => {
    const entries = exchanges.map(({ host, request, response: { status, headers, body } }) => {
      const content = { text: body, mimeType: headers["content-type"] };
      const entry = harEntry(request.body, content, {
        url: `https://${host}${request.path}`,
        status,
        headers,
      });
      entry.request.method = request.method;
      return entry;
    });
    const { json } = project({ "all.har": harOf(entries) });
    expect((await json(["import", "all.har"])).data.failures).toEqual([]);
    expect((await json(["check"])).data.findings).toEqual([]);
  });
});
