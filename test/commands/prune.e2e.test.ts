import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cliPath } from "../support/cli.js";
import { cassetteFiles, cassetteOf, readCassettes, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { project } from "./support.js";

const library = pathToFileURL(join(cliPath, "../index.js")).href;
const PRELUDE = `
  const ask = (content, base = process.env.OPENAI_BASE_URL) => fetch(base + "/chat/completions", {
    method: "POST",
    headers: { authorization: "Bearer test" },
    body: JSON.stringify({ model: "gpt-test", messages: [{ role: "user", content }] }),
  }).then((response) => response.text());
`;
const script = (code) => [process.execPath, "--input-type=module", "-e", PRELUDE + code];
const USES_A = script('await ask("a"); console.log("from the tests")');
const ALL = ["a.json", join("old", "test", "b.json")];

function twoCassettes() {
  return project({
    "cassettes/a.json": cassetteOf(ask("a"), "A"),
    "cassettes/old/test/b.json": cassetteOf(ask("b"), "B"),
  });
}

test("it lists what was not used, and deletes nothing unasked", async () => {
  const { json, cassettes } = twoCassettes();
  const { data, status, stderr } = await json(["prune", "--yes", "--", ...USES_A]);
  expect(data).toEqual({ used: 1, unused: [join("cassettes", ALL[1])], deleted: [] });
  expect(stderr).toContain("from the tests");
  expect([status, cassetteFiles(cassettes)]).toEqual([1, ALL]);
});

test.each([
  [[], undefined, false],
  [[], "n\n", false],
  [[], "y\n", true],
  [["--yes"], undefined, true],
])("--delete %j with the answer %j deletes: %s", async (words, input, deletes) => {
  const { run, cassettes } = twoCassettes();
  const { status, stderr } = await run(["prune", "--delete", ...words, "--", ...USES_A], { input });
  expect(stderr).toMatch(/unused +cassettes.old.test.b\.json/);
  expect([status, cassetteFiles(cassettes)]).toEqual(deletes ? [0, ["a.json"]] : [1, ALL]);
  expect(existsSync(join(cassettes, "old"))).toBe(!deletes);
});

test.each([
  ["failed with status 3", 'await ask("a"); process.exitCode = 3'],
  ["used no cassette", ""],
  ["had no cassette", 'await ask("a"); await ask("unknown")'],
  [
    "was interrupted",
    'await ask("a"); process.on("SIGTERM", () => process.exit(0)); process.kill(process.ppid); setTimeout(() => {}, 5000)',
  ],
])("nothing is deleted after a run that %s", async (reason, code) => {
  const { run, cassettes } = twoCassettes();
  const { status, stderr } = await run(["prune", "--strict", "--delete", "--yes", "--", ...script(code)]);
  expect(stderr).toContain(reason);
  expect([status, cassetteFiles(cassettes)]).toEqual([1, ALL]);
});

test("files that are no cassettes, or that appear or change during the run, are kept", async () => {
  const { run, cwd, cassettes } = twoCassettes();
  writeFile(cwd, "cassettes/data.json", { rows: [] });
  const code = `
    const fs = await import("node:fs");
    await ask("a");
    fs.copyFileSync("cassettes/old/test/b.json", "cassettes/new.json");
    fs.appendFileSync("cassettes/old/test/b.json", " ");`;
  const { stderr } = await run(["prune", "--delete", "--yes", "--", ...script(code)]);
  expect(stderr).toContain("data.json is not a readable cassette");
  expect(cassetteFiles(cassettes)).toEqual([...ALL, "data.json", "new.json"].sort());
});

test("the cassette nearest to a request that missed is kept, with its later turns", async () => {
  const turn = (...texts) => ({
    model: "gpt-test",
    messages: texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
  });
  const { run, cassettes } = project({
    "cassettes/a.json": cassetteOf(ask("a"), "A"),
    "cassettes/first.json": cassetteOf(turn("What is the capital of Norway?"), "Oslo"),
    "cassettes/second.json": cassetteOf(turn("What is the capital of Norway?", "Oslo", "And Peru?"), "Lima"),
    "cassettes/stale.json": cassetteOf(turn("Write a poem about rain", "Drip", "Longer"), "Drip drop"),
  });
  const code = 'await ask("a"); await ask("What is the capital of Norway? Be brief.")';
  const { stderr } = await run(["prune", "--delete", "--yes", "--", ...script(code)]);
  expect(stderr).toContain(
    "first.json was the nearest to a request that missed, and is kept, with 1 later turn",
  );
  expect(cassetteFiles(cassettes)).toEqual(["a.json", "first.json", "second.json"]);
});

test("a turn that stays still replays once the earlier ones are gone", async () => {
  const { run, cassettes } = project();
  const messages = [{ role: "user", content: "A long first question. ".repeat(200) }];
  const { tape } = await recording(answering("one", "two"), { cassettes });
  messages.push({ role: "assistant", content: await answerOf(chat(tape, ask("", { messages }))) });
  messages.push({ role: "user", content: "And then?" });
  await answerOf(chat(tape, ask("", { messages })));
  await tape.close();
  expect(cassetteFiles(cassettes)).toHaveLength(1);

  const code = `await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: ${JSON.stringify(JSON.stringify(ask("", { messages })))} })`;
  const { stdout, stderr } = await run(["prune", "--strict", "--delete", "--yes", "--", ...script(code)]);
  expect([stdout, stderr]).toEqual(["", expect.stringContaining("Deleted 1 turn.")]);
  expect(readCassettes(cassettes)).toHaveLength(1);
  expect(await answerOf(chat(await tapeFor({ cassettes }), ask("", { messages })))).toBe("two");
});

test("a linked folder that lies elsewhere is left alone", async () => {
  const { run, cwd, cassettes } = twoCassettes();
  const shared = writeFile(cwd, "shared/c.json", cassetteOf(ask("c"), "C"));
  symlinkSync(join(cwd, "shared"), join(cassettes, "linked"), "junction");
  const { status } = await run(["prune", "--delete", "--yes", "--", ...USES_A]);
  expect([status, existsSync(shared)]).toEqual([0, true]);
});

test("a library server counts, even through a link and with an environment of its own", async () => {
  const { json, cwd, cassettes } = twoCassettes();
  symlinkSync(cassettes, join(cwd, "linked"), "junction");
  const code = `
    const tape = await (await import("${library}")).startTape({ cassettes: "linked", env: {} });
    await ask("b", tape.baseURL("openai"));
    await tape.close();`;
  expect((await json(["prune", "--", ...script(code)])).data.unused).toEqual([join("cassettes", "a.json")]);
});

test("a miss that a test's own server swallowed also stops it", async () => {
  const { run, cassettes } = twoCassettes();
  const code = `
    const tape = await (await import("${library}")).startTape({ cassettes: "cassettes" });
    for (const prompt of ["a", "unknown"]) await ask(prompt, tape.baseURL("openai"));
    await tape.close();`;
  const { status } = await run(["prune", "--delete", "--yes", "--", ...script(code)]);
  expect([status, cassetteFiles(cassettes)]).toEqual([1, ALL]);
});

test("a nested serve counts", async () => {
  const nested = [process.execPath, cliPath, "serve", "--port", "0", "--", ...USES_A];
  const { data } = await twoCassettes().json(["prune", "--", ...nested]);
  expect(data).toMatchObject({ used: 1, unused: [join("cassettes", ALL[1])] });
});

test("the Vitest fixture counts", async () => {
  const { json, cwd, cassettes } = twoCassettes();
  const modules = fileURLToPath(new URL("../../node_modules", import.meta.url));
  symlinkSync(modules, join(cwd, "node_modules"), "junction");
  writeFile(
    cwd,
    "app.test.mjs",
    `import { tapeTest } from "${new URL("vitest.js", library)}";${PRELUDE}
    tapeTest({ cassettes: "cassettes" })("asks", ({ tape }) => ask("a", tape.baseURL("openai")));`,
  );
  const vitest = [process.execPath, join(modules, "vitest/vitest.mjs"), "run", "--no-cache"];
  const { status, stderr } = await json(["prune", "--delete", "--yes", "--", ...vitest]);
  expect([status, cassetteFiles(cassettes)], stderr).toEqual([0, ["a.json"]]);
});

test("it needs a command", async () => {
  const { status, stderr } = await twoCassettes().run(["prune", "--delete", "--yes"]);
  expect(status).toBe(2);
  expect(stderr).toContain("tokentape prune -- npm test");
});
