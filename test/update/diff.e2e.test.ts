import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { cassetteFiles, cassetteOf, cassetteText, scratchFolder, writeFile } from "../support/folders.js";
import { body, project, say } from "./support.js";

function repositoryWith(files) {
  const cwd = scratchFolder();
  const git = (...words) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.test", ...words], { cwd });
  const write = (some) =>
    Object.entries(some).map(([name, content]) => writeFile(cwd, `cassettes/${name}`, content));
  const commit = () => [git("add", "."), git("commit", "-qm", "Change", "--allow-empty", "--no-gpg-sign")];
  git("init", "-qb", "main");
  write(files);
  commit();
  return { cwd, git, write, commit, diff: (...words) => runCli(["diff", ...words], { cwd }) };
}

const turn = (system, question, answer) => cassetteOf(body(system, question), answer);

test("says what became of each turn, and shows a shared change once", async () => {
  const { cwd, write, diff } = repositoryWith({
    "a/one.json": turn("You help.\nBe brief.", "Hi", "Hello"),
    "b/one.json": turn("You help.\nBe brief.", "How far?", "Far.\nVery far."),
    "c/gone.json": turn("S", "Bye", "Farewell"),
    "d/moved.json": turn("S", "Still here?", "Yes"),
    "e/same.json": turn("S", "Same?", "Same"),
  });
  write({
    "a/one.json": turn("You help.\nBe short.", "Hi", "Hello"),
    "b/renamed.json": turn("You help.\nBe short.", "How far?", "Far.\nNot very."),
    "e/same.json": cassetteText(turn("S", "Same?", "Same")),
    "f/new é.json": turn("S", "Anyone?", "Me"),
  });
  rmSync(join(cwd, "cassettes/b/one.json"));
  rmSync(join(cwd, "cassettes/c"), { recursive: true });
  renameSync(join(cwd, "cassettes/d"), join(cwd, "cassettes/d2"));
  expect(await diff()).toMatchInlineSnapshot(`
    {
      "status": 0,
      "stderr": "",
      "stdout": "3 turns changed, 1 turn added, 1 turn removed in 5 cassettes since HEAD: 1 answer changed, 0 stale.

    (1) The system prompt changed at line 2, in 2 turns:
      - Be brief.
      + Be short.

    cassettes/a/one.json
      Turn 1: the system prompt changed (1); the answer is the same

    cassettes/b/renamed.json
      Turn 1: the system prompt changed (1); the answer changed
        The answer:
          - Very far.
          + Not very.

    cassettes/c/gone.json
      Turn 1: removed
        The request:
          - user: Bye
        The answer:
          - Farewell
          - (finish: none)

    cassettes/d2/moved.json
      Turn 1: moved from cassettes/d/moved.json; the answer is the same

    cassettes/f/new é.json
      Turn 1: added
        The request:
          + user: Anyone?
        The answer:
          + Me
          + (finish: none)
    ",
    }
  `);
  expect(JSON.parse((await diff("--json")).stdout).turns.map(({ state }) => state)).toEqual([
    "changed",
    "changed",
    "removed",
    "changed",
    "added",
  ]);
});

test("tells a kept answer from a renewed one", async () => {
  const app = project(() => "Hello");
  const suite = (system) => ({ a: (scope) => say(scope, system, "Hi") });
  await app.record(suite("Be brief."));
  const { cwd, write, commit, diff } = repositoryWith(app.files());
  await app.update(suite("Be short."));
  write(app.files());
  expect((await diff()).stdout).toContain(
    "Turn 1: the system prompt changed; the answer is kept, and is stale",
  );
  commit();
  await app.record(suite("Be short."));
  cpSync(app.cassettes, join(cwd, "cassettes"), { recursive: true });
  expect((await diff()).stdout).toContain("Turn 1: the answer is the same, and no longer stale");

  commit();
  const file = join(cwd, "cassettes", cassetteFiles(app.cassettes)[0]);
  writeFileSync(
    file,
    `\ufeff${JSON.stringify(JSON.parse(readFileSync(file, "utf8")), null, 8).replaceAll("\n", "\r\n")}`,
  );
  expect((await diff()).stdout).toBe("No prompt or answer has changed since HEAD.\n");
});

test("compares a branch with where it began, or two commits, and from any folder", async () => {
  const { cwd, git, write, commit, diff } = repositoryWith({
    "a.json": turn("S", "A?", "1"),
    "b.json": turn("S", "B?", "1"),
  });
  git("branch", "topic");
  write({ "a.json": turn("S", "A?", "2") });
  commit();
  git("checkout", "-q", "topic");
  write({ "b.json": turn("S", "B?", "2") });
  commit();
  const filesIn = async (range) => (await diff(range)).stdout.match(/\w\.json/g);
  expect(await Promise.all(["main", "main...", "topic...main", "main..topic"].map(filesIn))).toEqual([
    ["a.json", "b.json"],
    ["b.json"],
    ["a.json"],
    ["a.json", "b.json"],
  ]);
  expect((await runCli(["diff", "main", "--cassettes", join(cwd, "cassettes")])).stdout).toContain(
    "2 turns changed",
  );
  rmSync(join(cwd, "cassettes"), { recursive: true });
  expect((await diff()).stdout).toContain("2 turns removed");
});

test("keeps a prompt as text in Markdown and in a terminal, with no secret", async () => {
  const withTool = (name, system, answer) =>
    cassetteOf(body(system, "Hi", { tools: [{ type: "function", function: { name } }] }), answer);
  const { write, diff } = repositoryWith({ "a`b.json": withTool("a", "Old", "Fine") });
  const key = `sk-proj-${"a1B2c3D4".repeat(6)}`;
  write({ "a`b.json": withTool("b` <img> [x](y) `", `\`\`\`\n# Use ${key}`, "\u001b[2J") });
  const { stdout } = await diff("--markdown");
  expect(stdout).toContain("#### `` cassettes/a`b.json ``");
  expect(stdout).toMatch(/````diff\n {2}- Old\n {2}\+ ```\n {2}\+ # Use \[REDACTED.*\n {2}````/);
  expect(stdout).toContain("\\<img\\> \\[x\\](y)");
  expect(stdout).toContain("+ \\u001b[2J");
  expect(stdout).not.toContain("a1B2");
});

test("names what is wrong", async () => {
  const { write, diff } = repositoryWith({ "a.json": turn("S", "A?", "1") });
  expect(await diff("nowhere")).toMatchObject({
    status: 2,
    stderr: 'tokentape: git knows no commit "nowhere"\n',
  });
  expect(await diff("--cassettes", "typo")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no cassette folder"),
  });
  expect((await runCli(["diff"], { cwd: scratchFolder() })).stderr).toContain("not a git repository");
  write({ "a.json": "<<<<<<< HEAD" });
  expect(await diff()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cassettes/a.json is unreadable"),
  });
});
