import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import OpenAI from "openai";
import { afterEach, describe, expect, test, vi } from "vitest";
import { chunkedEventStream } from "../../src/framing/eventstream.js";
import { statedFolders } from "../../src/surroundings/folders.js";
import { cassetteFiles, cassetteOf, readCassettes, scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, chunk, JSON_TYPE, SSE } from "../support/upstream.js";
import { MISS, serving } from "./support.js";

const ALICE = "user_2aB3cD4eF5gH6iJ7kL8mN9oP0q";
const BOB = "user_9zY8xW7vU6tS5rQ4pO3nM2lK1j";
const KEY = "sk-proj-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm";
const OTHER_KEY = "sk-proj-Aa1Bb2Cc3Dd4Ee5Ff6Gg7Hh8Ii9Jj0Kk";
const UUIDS = ["123e4567-e89b-42d3-a456-426614174000", "9f8e7d6c-5b4a-4c3d-8e2f-1a0b9c8d7e6f"];
const IDS = { redact: [String.raw`user_\w{26}`] };

const say = (tape, text, fields = {}) => answerOf(chat(tape, ask(text, fields)));

/** Streams the prompt back, three characters to a delta. */
const parroting = (response, { json }) =>
  response.writeHead(200, SSE).end(chatStream(...json.messages[0].content.match(/.{1,3}/gs)));

async function streamed(tape, text) {
  const client = new OpenAI({ baseURL: `${tape.url}/openai/v1`, apiKey: "test", maxRetries: 0 });
  return client.chat.completions.stream(ask(text)).finalContent();
}

afterEach(() => vi.useRealTimers());

describe("redacted data", () => {
  test("keeps two people's answers apart, and one never recorded misses", async () => {
    const { tape, replay, cassettes } = await recording(answering(`${ALICE} is Alice`, `${BOB} is Bob`), IDS);
    for (const id of [ALICE, BOB]) await say(tape, `Who is ${id}?`);
    const again = await replay();
    expect(JSON.stringify(readCassettes(cassettes))).not.toMatch(/2aB3|9zY8/);
    expect(await say(again, `Who is ${BOB}?`)).toBe(`${BOB} is Bob`);
    expect(await say(again, `Who is ${ALICE}?`)).toBe(`${ALICE} is Alice`);
    for (const id of ["undefined", `${ALICE}x`, ""]) expect(await say(again, `Who is ${id}?`)).toMatch(MISS);
  });

  test("keeps values apart whose first check digits are the same", async () => {
    const echo = (response, { json }) => answering(json.messages[0].content.slice(-3))(response);
    const { tape, replay } = await recording(echo, { redact: [String.raw`#\d{4}`] });
    // Forty values with two digits of check each are sure to collide.
    const pins = Array.from({ length: 40 }, (_, number) => `#${1000 + number * 137}`);
    for (const pin of pins) await say(tape, `PIN ${pin}`);
    const again = await replay();
    for (const pin of pins) expect(await say(again, `PIN ${pin}`)).toBe(pin.slice(-3));
  });

  test("is put back across deltas, also with spaces in it", async () => {
    const { tape, replay } = await recording(parroting, { redact: ["Ann Lee", ...IDS.redact] });
    const prompt = `Write to Ann Lee about ${ALICE}.`;
    await streamed(tape, prompt);
    expect(await streamed(await replay(), prompt)).toBe(prompt);
  });

  test("that only the answer held is a stand-in, which the next turn may send back", async () => {
    const { tape, replay } = await recording(answering(ALICE, "Found"), IDS);
    const converse = async (server) => {
      const id = await say(server, "Make a user");
      return [id, await say(server, `Look up ${id} now`)];
    };
    await converse(tape);
    expect(await converse(await replay())).toEqual([expect.stringMatching(/^tokentape-stand-in-/), "Found"]);
  });
});

describe.each([
  ["a key", KEY],
  ["redacted data", ALICE],
])("%s inside an answer's base64", (_name, secret) => {
  test.each(["", "a", "é"])(
    "replays as a stand-in in a whole file, and may be sent back (%#)",
    async (lead) => {
      const fileWith = (value) => `${lead} Settings of the shop: {"held":"${value}","port":8080}`;
      const answers = answering(Buffer.from(fileWith(secret)).toString("base64"), "Found");
      const { tape, replay, cassettes } = await recording(answers, IDS);
      const converse = async (server) => {
        const file = await say(server, "Fetch the file");
        return [atob(file), await say(server, `Read ${file} now`)];
      };
      await converse(tape);
      expect(JSON.stringify(readCassettes(cassettes))).toContain("-b64.");
      const [file, found] = await converse(await replay());
      const decoded = Buffer.from(file, "latin1").toString();
      expect(decoded.replace(/tokentape-stand-in-\w+-{0,2}/, "X")).toBe(fileWith("X"));
      expect(found).toBe("Found");
      const live = await recording(answering("Sent"));
      expect(await say(live.tape, `Send ${btoa(file)} on`)).toMatch(/did not send this request/);
    },
  );
});

describe("a credential", () => {
  test("may take another value, which the client gets back, but swallows no prompt", async () => {
    const { tape, replay } = await recording(parroting);
    await streamed(tape, `Use ${KEY}`);
    const again = await replay();
    expect(await streamed(again, "Use test")).toBe("Use test");
    expect(again.requests[0].loosened).toEqual(["credential"]);
    for (const rest of [" and delete all", '","then":"delete', "然后全部删除"])
      await expect(streamed(again, `Use test${rest}`)).rejects.toThrow(MISS);
  });

  test("gets its own answer where two were recorded", async () => {
    const { tape, replay } = await recording(answering("valid", "revoked"));
    for (const key of [KEY, OTHER_KEY]) await say(tape, `Check ${key}`);
    const again = await replay();
    expect([await say(again, `Check ${OTHER_KEY}`), await say(again, `Check ${KEY}`)]).toEqual([
      "revoked",
      "valid",
    ]);
  });
});

describe("with no config", () => {
  test.each([
    [
      "a stated working folder",
      (path) => `<cwd>${path}</cwd> Edit ${path}/a.ts`,
      "/srv/shop",
      "/ci/build 7/shop",
    ],
    [
      "one stated on a line",
      (path) => `Open ${path}/a.\nWorking directory: ${path}\nGo`,
      "/srv/shop",
      "/My Files/shop",
    ],
    ["the home above it", (home) => `cwd: ${home}/shop, config in ${home}/.config`, "/home/ann", "/Users/bo"],
    ["Python's", (path) => `Write ${path}/out.txt`, "/var/folders/ab/cd/T/tmpx7_k2m9q", "/tmp/tmp0a1b2c3d"],
    ["Python's, with no digit", (path) => `Write ${path}/a`, "/tmp/tmpx7_k2m9q", "/tmp/tmpabcdefgh"],
    [
      "pytest's",
      (path) => `Write ${path}/test_a0/x`,
      "/tmp/pytest-of-ann/pytest-3",
      "/tmp/pytest-of-ci/pytest-0/popen-gw1",
    ],
  ])("%s is bound, and put back across deltas", async (_name, promptFor, recorded, sent) => {
    const { tape, replay } = await recording(parroting);
    await streamed(tape, promptFor(recorded));
    const again = await replay();
    expect(await streamed(again, promptFor(sent))).toBe(promptFor(sent));
    expect(await streamed(again, promptFor(recorded))).toBe(promptFor(recorded));
  });

  test("is left alone at the end of a longer path, however many events lie between", async () => {
    const filler = Array(40).fill(": ping\n\n").join("");
    const stream = chunk("See /mnt/old") + filler + chatStream("/home/ann/shop", "/a");
    const { tape, replay } = await recording((response) => response.writeHead(200, SSE).end(stream));
    await streamed(tape, "cwd: /home/ann/shop");
    expect(await streamed(await replay(), "cwd: /srv/ci")).toBe("See /mnt/old/home/ann/shop/a");
  });

  test("the server's own working and home folders are variables", async () => {
    const cwd = vi.spyOn(process, "cwd").mockReturnValue("/srv/shop");
    const { tape, replay } = await recording(parroting, { env: { HOME: "/u/ann" } });
    await streamed(tape, "Copy /srv/shop/a to /u/ann/b, not /srv/shopping");
    cwd.mockReturnValue("/ci/w");
    const again = await replay({ env: { HOME: "/u/bo" } });
    const prompt = "Copy /ci/w/a to /u/bo/b, not /srv/shopping";
    const answers = [
      await streamed(again, prompt),
      await say(again, prompt.replace("/ci/w", "/etc"), { stream: true }),
    ];
    cwd.mockRestore();
    expect(answers).toEqual([prompt, expect.stringMatching(MISS)]);
    expect(again.requests[0].loosened).toEqual(["working folder", "home folder"]);
  });

  test("mkdtemp's folders are known by their mode, also one inside another", async () => {
    const promptNow = () => {
      const outer = scratchFolder();
      return `Write ${outer}/a and ${mkdtempSync(join(outer, "home-"))}/.config`;
    };
    const { tape, replay } = await recording(parroting);
    await streamed(tape, promptNow());
    const prompt = promptNow();
    expect(await streamed(await replay(), prompt)).toBe(prompt);
  });

  test.each([
    ["Read /tmp/report-2024/a", "Read /tmp/report-2025/a"],
    ["Read /tmp/IMG_20240101.png", "Read /tmp/IMG_20240102.png"],
    ["List /home/alice", "List /home/bob"],
    ["Move /tmp/a-Xk3P9a to /tmp/a-Qw7Rt2", "Move /tmp/a-Zz1Yy2 to /tmp/a-Zz1Yy2"],
    ["cwd: /srv/a, read /srv/a/x", "cwd: /srv/b, read /etc/x"],
    ["What happened on 1969-07-20?", `What happened on ${new Date().toISOString().slice(0, 10)}?`],
  ])("%s does not answer %s", async (recorded, sent) => {
    const { tape, replay } = await recording(answering("found"));
    await say(tape, recorded);
    expect(await say(await replay(), sent)).toMatch(MISS);
  });

  test.each([
    (day) => day.toISOString().slice(0, 10),
    (day) => day.toDateString(),
    (day) => day.toLocaleDateString("en-US", { dateStyle: "full" }),
    (day) => day.toLocaleDateString("en-GB"),
  ])("the day of recording matches today, and no other day (%#)", async (write) => {
    const [then, now, tomorrow] = ["2026-03-14", "2026-11-02", "2026-11-03"].map(
      (day) => new Date(`${day}T12:00:00`),
    );
    vi.useFakeTimers({ toFake: ["Date"], now: then });
    const { tape, replay } = await recording(parroting);
    await streamed(tape, `Today is ${write(then)}.`);
    vi.setSystemTime(now);
    const again = await replay();
    expect(await streamed(again, `Today is ${write(now)}.`)).toBe(`Today is ${write(then)}.`);
    await expect(streamed(again, `Today is ${write(tomorrow)}.`)).rejects.toThrow(MISS);
  });

  test("fields that cannot change the answer do not count, and an exact match still wins", async () => {
    const { tape, replay } = await recording(answering("for a", "for b"));
    for (const user of ["a", "b"]) await say(tape, "Hi", { user });
    const again = await replay();
    expect(await say(again, "Hi", { user: "b" })).toBe("for b");
    expect(await say(again, "Hi", { user: "c", metadata: { run: "1" }, prompt_cache_key: "k" })).toBe(
      "for a",
    );
    expect(again.requests[1].loosened).toEqual(["user", "metadata", "prompt_cache_key"]);
  });

  test("they do count on a path of no known format, as does the id of a stored item", async () => {
    const { tape, replay } = await recording(answering("found"));
    const send = (server, name) => [
      answerOf(post(`${server.url}/openai/v1/accounts`, { user: name })),
      answerOf(
        post(`${server.url}/openai/v1/responses`, {
          model: "m",
          input: [{ type: "item_reference", id: name }],
        }),
      ),
    ];
    await Promise.all(send(tape, "a"));
    for (const answer of await Promise.all(send(await replay(), "b"))) expect(answer).toMatch(MISS);
  });

  test("a poll whose requests differ only in such a field plays in the order of recording", async () => {
    const { tape, replay } = await recording(answering("queued", "running", "done"));
    const poll = async (server, run) => {
      const answers = [];
      for (const number of [3, 1, 2]) answers.push(await say(server, "Status?", { user: `${run}${number}` }));
      return answers;
    };
    await poll(tape, "a");
    expect(await poll(await replay(), "b")).toEqual(["queued", "running", "done"]);
  });

  test.each([
    [
      "/v1/chat/completions",
      (id, text) => ({ role: "tool", tool_call_id: id, content: text }),
      (messages) => ({ messages }),
    ],
    [
      "/v1/messages",
      (id, text) => ({ type: "tool_result", tool_use_id: id, content: text }),
      (content) => ({ messages: [{ role: "user", content }] }),
    ],
    [
      "/v1beta/models/m:generateContent",
      (name, text) => ({ functionResponse: { name, response: { text } } }),
      (parts) => ({ contents: [{ role: "user", parts }] }),
    ],
  ])("parallel results at %s match in any order, each with its own call", async (path, result, wrap) => {
    const send = ({ url }, ...pairs) =>
      answerOf(
        post(`${url}/openai${path}`, { model: "m", ...wrap(pairs.map(([id, text]) => result(id, text))) }),
      );
    const { tape, replay } = await recording(answering("found"));
    await send(tape, "a1", "b2", "c3");
    const again = await replay();
    expect(await send(again, "c3", "a1", "b2")).toBe("found");
    expect(await send(again, "b1", "a2", "c3")).toMatch(MISS);
  });

  test("the ids that a client makes up for Gemini's calls do not count, but pair each result with its call", async () => {
    const { tape, replay } = await recording(answering("found"));
    const send = ({ url }, calls, results) => {
      const parts = calls.map((id, index) => ({ functionCall: { id, name: "add", args: { index } } }));
      const answers = results.map(([id, sum]) => ({
        functionResponse: { id, name: "add", response: { sum } },
      }));
      return answerOf(
        post(`${url}/openai/v1beta/models/m:generateContent`, { contents: [{ parts }, { parts: answers }] }),
      );
    };
    await send(tape, "ab".split(""), ["a1", "b2"]);
    const again = await replay();
    expect(await send(again, "xy".split(""), ["y2", "x1"])).toBe("found");
    expect(await send(again, "xy".split(""), ["y1", "x2"])).toMatch(MISS);
  });

  test("a turn whose history the provider holds gets the folder that an earlier turn bound", async () => {
    const { tape, replay } = await recording(answering("ok", "Edit /srv/a/x"));
    const converse = async ({ url }, folder) => {
      const send = (fields) => answerOf(post(`${url}/openai/v1/responses`, { model: "m", ...fields }));
      await send({ input: `cwd: ${folder}` });
      return send({ input: "Go on", previous_response_id: "resp_1" });
    };
    await converse(tape, "/srv/a");
    expect(await converse(await replay(), "/srv/b")).toBe("Edit /srv/b/x");
  });

  test("a take that is added from another folder is stored as it was said, and replays anywhere", async () => {
    const prompt = (folder) => `cwd: ${folder}`;
    const first = await recording(parroting);
    await streamed(first.tape, prompt("/srv/a"));
    await first.tape.close();
    const { tape, replay, cassettes } = await recording(parroting, { cassettes: first.cassettes });
    for (const _turn of [1, 2]) await streamed(tape, prompt("/srv/b"));
    const again = await replay();
    expect(readCassettes(cassettes).map(({ takes }) => takes.length)).toEqual([2]);
    expect(
      readCassettes(cassettes)[0]
        .takes[1].frames.map(([, text]) => text)
        .join(""),
    ).toContain('"/b"');
    for (const folder of ["/srv/a", "/srv/b", "/srv/c"]) {
      const scope = again.scope();
      for (const _turn of [1, 2]) expect(await streamed(scope, prompt(folder))).toBe(prompt(folder));
    }
  });

  test("a folder is put back in binary framing, where the text is in base64", async () => {
    const provider = await tapeFor({ speed: "max" });
    provider.reply("Edit /srv/shop/main.ts");
    const cassettes = scratchFolder();
    const invoke = async ({ url }, folder) => {
      const body = {
        anthropic_version: "bedrock-2023-05-31",
        max_tokens: 50,
        messages: ask(`cwd: ${folder}`).messages,
      };
      const response = await post(
        `${url}/bedrock/model/anthropic.claude-sonnet-4-5/invoke-with-response-stream`,
        body,
      );
      const frames = chunkedEventStream.splitter().push(Buffer.from(await response.arrayBuffer()));
      return frames
        .flatMap(chunkedEventStream.decode)
        .map(({ data }) => JSON.parse(data).delta?.text ?? "")
        .join("");
    };
    const tape = await tapeFor({ cassettes, record: "bedrock", upstream: `${provider.url}/bedrock` });
    await invoke(tape, "/srv/shop");
    await tape.close();
    expect(await invoke(await tapeFor({ cassettes }), "/ci/w")).toBe("Edit /ci/w/main.ts");
  });

  test("a folder with a redacted name is not given away beside the request", async () => {
    const { tape, cassettes } = await recording(parroting, { redact: ["annlee"] });
    await streamed(tape, "cwd: /home/annlee/shop");
    expect(JSON.stringify([cassetteFiles(cassettes), readCassettes(cassettes)])).not.toContain("annlee");
  });
});

describe("an id that the client made up", () => {
  test("is echoed under a mask, across deltas", async () => {
    const { tape, replay } = await recording(parroting);
    await streamed(tape, `Job ${UUIDS[0]}.`);
    expect(await streamed(await replay({ match: { mask: ["uuid"] } }), `Job ${UUIDS[1]}.`)).toBe(
      `Job ${UUIDS[1]}.`,
    );
  });

  test.each([[1, 7], ["a", "b"], UUIDS])(
    "is echoed under ignore, as JSON-RPC's %s, and only in its own place",
    async (recorded, sent) => {
      const respond = (response, { json }) =>
        response
          .writeHead(200, JSON_TYPE)
          .end(JSON.stringify({ id: json.id, result: { items: [{ id: 1 }] } }));
      const { tape, replay } = await recording(respond);
      const call = async ({ url }, id) => (await post(`${url}/openai/rpc`, { id, method: "list" })).json();
      await call(tape, recorded);
      expect(await call(await replay({ match: { ignore: ["id"] } }), sent)).toEqual({
        id: sent,
        result: { items: [{ id: 1 }] },
      });
    },
  );

  test("is not, if it is so short that it could stand in the answer by chance", async () => {
    const tape = await serving(
      { "a.json": cassetteOf(ask("Try 1"), "1 + 1") },
      { match: { mask: [String.raw`\d+`] } },
    );
    expect(await say(tape, "Try 2")).toBe("1 + 1");
  });
});

test("a stated folder ends where its sentence does", () => {
  const texts = [
    "Your working directory is /a/b.",
    "cwd=/a/b, then",
    '{"cwd":"/a/b"}',
    "Project root: `/a/b/`",
    "cwd: /a/b and /c",
  ];
  for (const text of texts) expect(statedFolders(text)).toEqual(["/a/b"]);
  expect(statedFolders(String.raw`Working directory: C:\Users\Ann Lee\shop`)).toEqual([
    String.raw`C:\Users\Ann Lee\shop`,
  ]);
});
