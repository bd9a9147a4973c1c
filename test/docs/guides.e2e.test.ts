import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { repository, runPage, runShell, userProject } from "../support/doc-examples.js";
import { tapeFor } from "../support/http.js";

const GIT = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.test",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.test",
};

/** What a reader with a key has, but with another tokentape in the provider's place, and on free ports. */
function readerOf(provider) {
  const upstream = `${provider.url}/openai`;
  return {
    env: { ...GIT, OPENAI_API_KEY: "test", FIREWORKS_API_KEY: "test", TOKENTAPE_UPSTREAM: upstream },
    adapt: (code) =>
      `exec 2>&1\n${code}`
        .replace(/tokentape record (\w+)(?: --upstream \S+)?/g, `tokentape record $1 --upstream ${upstream}`)
        .replace(/tokentape (serve|record)/g, "$& --port 0"),
  };
}

/** How many requests reach the provider as each guide is followed. */
const LIVE_REQUESTS = {
  deploying: 0,
  failures: 0,
  "fixed-hosts": 0,
  importing: 0,
  inspector: 0,
  media: 0,
  offline: 0,
  recording: 3,
  sweep: 0,
  updating: 1,
  voice: 1,
};

test("every guide is followed here, or by the Python client's tests", () => {
  const followed = [...Object.keys(LIVE_REQUESTS), "agents", "ci", "python"].map((name) => `${name}.md`);
  expect(readdirSync(join(repository, "docs/guides")).sort()).toEqual(followed.sort());
});

test.each(Object.entries(LIVE_REQUESTS))("the guide %s", async (name, count) => {
  const provider = await tapeFor();
  await runPage(`docs/guides/${name}.md`, readerOf(provider));
  expect(provider.requests).toHaveLength(count);
});

test("the README, whose replay has the checksum of what was recorded", async () => {
  const provider = await tapeFor();
  provider.reply("sky", "Air scatters blue light the most.");
  const { env, adapt } = readerOf(provider);
  const logged = (code) => adapt(code).replaceAll("sh ask.sh", "sh ask.sh | tee -a checksums");
  const folder = await runPage("README.md", { env, adapt: logged });
  expect(readFileSync(join(folder, "checksums"), "utf8")).toMatch(/^(\d+ \d{4,}\n)\1$/);
  expect(provider.requests).toHaveLength(2);
});

test("the tutorial, with no key", async () => {
  await runPage("docs/tutorial.md", { env: GIT, adapt: (code) => `exec 2>&1\n${code}` });
});

test("the guide agents", async () => {
  const folder = userProject();
  const path = join(realpathSync(folder), "notes.txt");
  const provider = await tapeFor();
  provider.script([{ toolCalls: [{ name: "read", arguments: { path } }] }, "You need milk."]);
  const { env, adapt } = readerOf(provider);
  await runPage("docs/guides/agents.md", {
    folder,
    adapt,
    env: { ...env, OPENAI_AGENTS_DISABLE_TRACING: "1" },
  });
  expect(provider.requests.map(({ toolResults }) => toolResults)).toEqual([
    [],
    [{ name: "read", text: "Buy milk.\n" }],
  ]);
});

test("the guide ci: a changed prompt fails until it is updated, and is renewed once", async () => {
  const provider = await tapeFor();
  provider.script(["Hello.", "Good day."]);
  const folder = await runPage("docs/guides/ci.md");
  const { TOKENTAPE_UPSTREAM } = readerOf(provider).env;
  const machine = { ...GIT, TOKENTAPE_UPSTREAM, RUNNER_TEMP: folder, GITHUB_STEP_SUMMARY: "summary.md" };
  const read = (file) => readFileSync(join(folder, file), "utf8");
  const shell = async (script) =>
    expect(await runShell(script, folder, machine)).toMatchObject({ status: 0 });
  const job = async (name) => {
    for (const { run, env } of parse(read(`.github/workflows/${name}.yml`)).jobs[name].steps) {
      if (!run || run === "npm ci") continue;
      const { status } = await runShell(run, folder, {
        ...machine,
        ...env,
        ...(env && { OPENAI_API_KEY: "test" }),
      });
      if (status !== 0) return `${run} failed`;
    }
    return "passed";
  };

  await shell("git init -q && git commit -q --allow-empty -m Start");
  expect(await job("renew")).toBe("passed");
  await shell("git add cassettes && git commit -qm Record && git update-ref refs/remotes/origin/main HEAD");

  await shell("sed -i.bak s/brief/short/ greet.test.js");
  expect(await job("test")).toBe("npx vitest run failed");
  await shell("tokentape update -- vitest run && git commit -qam Update");
  expect(await job("test")).toBe("passed");
  expect(read("summary.md")).toContain("Be short.");

  expect(await job("renew")).toBe("passed");
  expect(read("changes.md")).toContain("Good day.");
  expect(await job("renew")).toBe("passed");
  expect(provider.requests.map(({ system }) => system)).toEqual(["Be brief.", "Be short."]);
});
