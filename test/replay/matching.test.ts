import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { cassetteName } from "../../src/cassettes/names.js";
import { requestKey } from "../../src/cassettes/request.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { operationOf } from "../support/operations.js";
import { folderWith } from "./support.js";

async function serving(files, options = {}) {
  const cassettes = folderWith(files);
  return { cassettes, tape: await tapeFor({ cassettes, ...options }) };
}

const eventually = (tape, body, answer) =>
  vi.waitFor(async () => expect(await answerOf(chat(tape, body))).toContain(answer), { timeout: 10_000 });

describe("a request matches", () => {
  test("by value, whatever its key order, spacing, headers and key", async () => {
    const { tape } = await serving({ "a.json": cassetteOf(ask("Hé", { temperature: 1 }), "found") });
    const body =
      '{\n "temperature": 1.0, "messages": [{"content": "H\\u00e9", "role": "user"}],\r\n"model": "gpt-test"}';
    expect(
      await answerOf(chat(tape, body, { headers: { authorization: "Bearer other", "x-run": "2" } })),
    ).toBe("found");
  });

  test("only if all of it agrees", async () => {
    const turns = (system, result) => ({
      model: "m",
      messages: [
        { role: "system", content: system },
        { role: "tool", content: result },
        { role: "user", content: "Go" },
      ],
    });
    const { tape } = await serving({ "a.json": cassetteOf(turns("A", "1"), "found") });
    const url = `${tape.url}/openai/v1/chat/completions`;
    const misses = [
      post(url, turns("B", "1")),
      post(url, turns("A", "2")),
      post(url, { ...turns("A", "1"), stream: true }),
      post(`${url}?x=1`, turns("A", "1")),
      post(url, turns("A", "1"), { method: "PUT" }),
      post(`${tape.url}/leiolai/v1/chat/completions`, turns("A", "1")),
    ];
    expect(await answerOf(post(url, turns("A", "1")))).toBe("found");
    for (const response of await Promise.all(misses)) {
      expect([response.status, response.headers.get("x-tokentape-source")]).toEqual([404, "miss"]);
    }
  });

  test("under ignore and mask settings, with no re-recording", async () => {
    const recorded = ask("On 2026-03-01T10:00:00Z, job 123e4567-e89b-12d3-a456-426614174000 ran as #12", {
      model: "gpt-2024-08-06",
      metadata: { run: 1 },
    });
    const match = {
      ignore: ["user", "metadata.run", "messages[*].name", "query.v"],
      mask: ["date", "uuid", "#\\d+"],
    };
    const { tape } = await serving({ "a.json": cassetteOf(recorded, "found") }, { match });
    const content = "On January 2, 2027, job 00000000-0000-4000-8000-000000000000 ran as #9";
    const sent = { model: "gpt-2024-08-06", user: "u", messages: [{ role: "user", name: "n", content }] };
    expect(await answerOf(post(`${tape.url}/openai/v1/chat/completions?v=2`, sent))).toBe("found");
    expect((await chat(tape, { ...sent, model: "gpt-2024-11-20" })).status).toBe(404);
  });

  test("the scope's own folder first, then an exact match, then the first by path", async () => {
    const on = (day, answer) => cassetteOf(ask(`On 2027-01-0${day}`), answer);
    const files = {
      "b.json": on(1, "first"),
      "c.json": on(2, "exact"),
      "d.json": on(1, "later"),
      "own/z.json": on(3, "own"),
    };
    const { tape } = await serving(files, { match: { mask: ["date"] } });
    expect(await answerOf(chat(tape.scope("own"), ask("On 2027-01-02")))).toBe("own");
    expect(await answerOf(chat(tape.scope("other"), ask("On 2027-01-02")))).toBe("exact");
    expect(await answerOf(chat(tape, ask("On 2027-01-03")))).toBe("own");
    expect(await answerOf(chat(tape, ask("On 2027-01-09")))).toBe("first");
  });

  test("by content in a large folder, where names are tried first", async () => {
    const named = (cassette) => [cassetteName(cassette.request, operationOf(cassette.request)), cassette];
    const files = Object.fromEntries(
      Array.from({ length: 300 }, (_, n) => named(cassetteOf(ask(`Q${n}`), `A${n}`))),
    );
    files[named(cassetteOf(ask("Q7"), ""))[0]] = cassetteOf(ask("Edited"), "edited");
    const { tape } = await serving({ ...files, "by-hand.json": cassetteOf(ask("Q8"), "by hand") });
    expect(await answerOf(chat(tape, ask("Q250")))).toBe("A250");
    expect(await answerOf(chat(tape, ask("Q8")))).toBe("by hand");
    expect(await answerOf(chat(tape, ask("Edited")))).toBe("edited");
    expect((await chat(tape, ask("Q7"))).status).toBe(404);
  });

  test("another only if their values are equal", () => {
    const keyOf = (body) => requestKey({ provider: "p", method: "POST", path: "/", body });
    const reversed = (_key, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    fc.assert(
      fc.property(fc.json(), fc.json(), (one, other) => {
        expect(keyOf(JSON.parse(one, reversed))).toBe(keyOf(JSON.parse(one)));
        if (one.length !== other.length) expect(keyOf(JSON.parse(one))).not.toBe(keyOf(JSON.parse(other)));
      }),
      { seed: 2, numRuns: 500 },
    );
  });
});

describe("a miss", () => {
  const long = (word) =>
    ask(`${"Some words. ".repeat(500)}Paint it ${word} today.${" More words.".repeat(500)}`);

  test("names the nearest file, the word that differs, and the command that records it", async () => {
    const { tape } = await serving({
      "a.json": cassetteOf(ask("Unrelated"), ""),
      "near.json": cassetteOf(long("green"), ""),
      "z.json": cassetteOf({ ...long("orange"), model: "other" }, ""),
    });
    const message = await answerOf(chat(tape, long("purple")));
    expect(message).toMatch(
      /near\.json, but the user's words changed \("….*green.*…" is now "….*purple.*…"\)/,
    );
    expect(message).toContain("tokentape record openai --cassettes");
    expect(message.length).toBeLessThan(600);
    expect(() => tape.verify()).toThrow("near.json");
  });

  test("has the provider's error shape", async () => {
    const { tape } = await serving({});
    const response = await post(`${tape.url}/anthropic/v1/messages`, ask("Hi"));
    expect(await response.json()).toMatchObject({ type: "error", error: { type: "not_found_error" } });
  });
});

describe("a cassette file", () => {
  const good = cassetteOf(ask("Hi"), "found");

  test.each([
    ["a BOM", (text) => `\uFEFF${text}`],
    [
      "a time written by hand",
      (text) => text.replace('"status"', '"recordedAt": "2027-01-02 10:00:00+0100", "status"'),
    ],
    ["CRLF line ends", (text) => text.replaceAll("\n", "\r\n")],
    ["its keys reordered", () => JSON.stringify({ takes: good.takes, request: good.request, version: 1 })],
  ])("with %s gives the same bytes", async (_name, change) => {
    const { tape } = await serving({ "a.json": change(JSON.stringify(good, null, "\t")) });
    expect(await (await chat(tape, ask("Hi"))).text()).toBe(good.takes[0].frames[0][1]);
  });

  const withTake = (change) => ({ ...good, takes: [{ ...good.takes[0], ...change }] });

  test.each([
    ["cut short", JSON.stringify(good, null, 1).slice(0, 90), /bad\.json: not valid JSON/],
    ["empty", "", /bad\.json: not valid JSON/],
    ["newer", { ...good, version: 4 }, /bad\.json: version: 4 is newer/],
    ["with a wrong status", withTake({ status: "200" }), /bad\.json: takes\[0\]\.status/],
    ["with a wrong frame", withTake({ frames: [[0, 5]] }), /bad\.json: takes\[0\]\.frames\[0\]\[1\]/],
    [
      "with a line break in a header",
      withTake({ headers: { a: "b\r\nc: d" } }),
      /bad\.json: takes\[0\]\.headers\.a/,
    ],
    ["with a misspelt field", withTake({ staus: 1 }), /bad\.json: takes\[0\]\.staus: unknown key/],
  ])(
    "that is %s makes a miss an error that names it, even when not strict",
    async (_name, content, message) => {
      const { tape } = await serving(
        { "bad.json": content, "other.json": cassetteOf(ask("Other"), "fine") },
        { strict: false },
      );
      expect(await answerOf(chat(tape, ask("Hi")))).toMatch(message);
      expect(await answerOf(chat(tape, ask("Other")))).toBe("fine");
    },
  );

  test("that is damaged does not hand its request to a twin", async () => {
    const { tape } = await serving({
      [`own/${cassetteName(good.request, operationOf(good.request))}`]: "{",
      "twin.json": good,
    });
    expect(await answerOf(chat(tape.scope("own"), ask("Hi")))).toContain("unreadable");
  });
});

describe("the folder is watched", () => {
  test("for files added, edited, moved and removed, also in new subfolders", async () => {
    const { tape, cassettes } = await serving({ "a.json": cassetteOf(ask("Hi"), "one") });
    await eventually(tape, ask("Hi"), "one");
    writeFile(cassettes, "a.json", cassetteOf(ask("Hi"), "two"));
    await eventually(tape, ask("Hi"), "two");
    writeFile(cassettes, "new/deep/b.json", cassetteOf(ask("New"), "three"));
    await eventually(tape, ask("New"), "three");
    renameSync(join(cassettes, "new"), join(cassettes, "moved"));
    writeFile(cassettes, "moved/deep/b.json", cassetteOf(ask("New"), "four"));
    await eventually(tape, ask("New"), "four");
    rmSync(join(cassettes, "moved"), { recursive: true });
    await eventually(tape, ask("New"), "no cassette");
  });

  test("even if it is made later, or replaced", async () => {
    const cassettes = join(scratchFolder(), "later");
    const tape = await tapeFor({ cassettes });
    for (const answer of ["one", "two"]) {
      await eventually(tape, ask("Hi"), "no cassette");
      mkdirSync(cassettes);
      writeFile(cassettes, "a.json", cassetteOf(ask("Hi"), answer));
      await eventually(tape, ask("Hi"), answer);
      rmSync(cassettes, { recursive: true });
    }
  });
});
