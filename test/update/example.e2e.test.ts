import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, runShell, userProject } from "../support/doc-examples.js";
import { writeFile } from "../support/folders.js";

const GIT = "git -c user.name=Test -c user.email=test@example.test -c commit.gpgsign=false";

/** The example, in a repository of its own. */
async function checkout() {
  const folder = userProject();
  cpSync(join(repository, "examples/support-desk"), folder, {
    recursive: true,
    filter: (path) => !path.endsWith("node_modules"),
  });
  writeFile(folder, ".gitignore", "node_modules\n");
  const run = async (script, status = 0) => {
    const result = await runShell(script.replaceAll("git ", `${GIT} `), folder);
    expect(result.status, `${script}\n${result.stdout}${result.stderr}`).toBe(status);
    return result;
  };
  const edit = (name, old, now) =>
    writeFileSync(join(folder, name), readFileSync(join(folder, name), "utf8").replace(old, now));
  await run("git init -qb main; git add .; git commit -qm Start");
  return { run, edit };
}

test("a one-word change fails with one summary, and an update mends it in a small diff", async () => {
  const { run, edit } = await checkout();
  expect((await run("vitest run")).stdout).toContain("20 passed");
  edit("prompts.js", "brief", "short");
  const { stderr } = await run("vitest run", 1);
  expect(stderr.slice(stderr.indexOf("tokentape: 20 requests")).split("\n")).toEqual([
    "tokentape: 20 requests had no cassette.",
    "  The system prompt changed at line 2, in 20 tests:",
    "    - Be brief and polite.",
    "    + Be short and polite.",
    "To keep the recorded answer, with no key, run it with TOKENTAPE_UPDATE=1",
    "To record it, run the test with TOKENTAPE_RECORD=openai",
    "",
  ]);

  expect((await run("tokentape update -- vitest run")).stderr).toContain(
    "kept the recorded answers to 54 changed requests",
  );
  await run("vitest run; tokentape check");
  await run("tokentape check --fresh", 1);
  expect((await run("tokentape ls")).stdout).toContain("stale");
  expect((await run("git status --porcelain cassettes")).stdout).toMatch(/^(?: M .*\n){27}$/);
  for (const row of (await run("git diff --numstat cassettes")).stdout.trim().split("\n"))
    expect(row).toMatch(row.includes("a-customer") ? /^2\t2\t/ : /^1\t1\t/);
  const { stdout } = await run("tokentape diff");
  expect(stdout).toContain("54 turns changed in 27 cassettes since HEAD: 0 answers changed, 54 stale.");
  expect(stdout.match(/Be short/g)).toHaveLength(1);
});

test("a changed prompt and an added tool, each updated on its branch, merge and pass", async () => {
  const { run, edit } = await checkout();
  edit("prompts.js", "brief", "short");
  await run(
    "git checkout -qb prompt; TOKENTAPE_UPDATE=1 vitest run; git commit -qam Prompt; git checkout -qb tool main",
  );
  edit("tools.js", "];", '  tool("refund", "Pay an order back.", { number: { type: "integer" } }),\n];');
  await run("tokentape update -- vitest run; git commit -qam Tool; git merge --no-edit prompt");
  expect((await run("vitest run")).stdout).toContain("20 passed");
  expect((await run("tokentape diff main")).stdout).toMatch(
    /system prompt changed at line 2, in 54.*`refund` was added, in 40/s,
  );
  await run("tokentape check");
  expect((await run("tokentape update -- vitest run")).stderr).toContain("the cassettes are up to date");
});

test("a command that passes writes for the servers that it starts, and one that fails does not", async () => {
  const { run, edit } = await checkout();
  edit("prompts.js", "brief", "short");
  const script = `
    import OpenAI from "openai"; import { startTape } from "tokentape"; import { help } from "./desk.js";
    const tape = await startTape({ cassettes: process.argv[1] });
    await help(new OpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" }), "Where is my order 101?");
    await tape.close();
    process.exitCode = Number(process.argv[2]);`;
  const update = (status) =>
    run(
      `tokentape update -- node --input-type=module -e '${script}' cassettes/*/order-101* ${status}`,
      status,
    );
  expect((await update(3)).stderr).toContain("nothing was written in 2 requests");
  expect((await run("git status --porcelain cassettes")).stdout).toBe("");
  await update(0);
  expect((await run("git status --porcelain cassettes")).stdout).toMatch(/^ M .*order-101.*\n$/);
});
