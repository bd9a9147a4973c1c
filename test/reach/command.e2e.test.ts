import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliPath, runCli } from "../support/cli.js";
import { repository } from "../support/doc-examples.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { ask } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";
import { ACME, CHAT_URL, testWith } from "./support.js";

const BODY = JSON.stringify(ask("Hi"));
const node = (code) => [process.execPath, "--input-type=module", "-e", code];

function serve(flags, command, env = {}) {
  const folder = scratchFolder();
  const config = { providers: ACME, rules: [{ reply: "From the tape" }], cassettes: "none" };
  const file = writeFile(folder, "config.json", config);
  const words = [
    "serve",
    "--config",
    file,
    "--port",
    "0",
    "--speed",
    "max",
    "--strict",
    ...flags,
    "--",
    ...command,
  ];
  return runCli(words, { cwd: repository, env });
}

async function expectAnswer(pending) {
  const { status, stdout, stderr } = await pending;
  expect([status, stdout], stderr).toEqual([0, expect.stringContaining("From the tape")]);
}

describe("under --proxy, a fixed host is answered", () => {
  test("for Node", () =>
    expectAnswer(
      serve(
        ["--proxy"],
        node(`
      import OpenAI from "openai";
      const client = new OpenAI({ baseURL: "https://api.acme.test/v1" });
      console.log((await client.chat.completions.create(${BODY})).choices[0].message.content);`),
      ),
    ));

  testWith(["curl", "--version"], "for curl", () =>
    expectAnswer(
      serve(["--proxy"], ["curl", "-sS", CHAT_URL, "-H", "authorization: Bearer test", "--json", BODY]),
    ),
  );

  testWith(["python3", "--version"], "for Python, with the strict checks of 3.13", () => {
    const code = `
import ssl, sys, urllib.request as web
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
request = web.Request(sys.argv[1], sys.argv[2].encode(), {"authorization": "Bearer test", "content-type": "application/json"})
print(web.urlopen(request, context=context).read())`;
    return expectAnswer(serve(["--proxy"], ["python3", "-c", code, CHAT_URL, BODY]));
  });
});

test("a refused host fails the run, though the app swallows the error", async () => {
  const { status, stderr } = await serve(
    ["--proxy", "--quiet"],
    node('await fetch("https://elsewhere.test/")'),
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining("elsewhere.test was refused")]);
});

describe("under serve --", () => {
  test("Vercel's Anthropic client, which adds no /v1, is answered", () =>
    expectAnswer(
      serve(
        [],
        node(`
      import { anthropic } from "@ai-sdk/anthropic";
      import { generateText } from "ai";
      if (!process.env.ANTHROPIC_BASE_URL) process.exit(3);
      console.log((await generateText({ model: anthropic("claude-haiku-4-5"), prompt: "Hi" })).text);`),
      ),
    ));

  test("an app that reads OPENAI_API_BASE is answered", () =>
    expectAnswer(
      serve(
        [],
        node(`
      const init = { method: "POST", body: '${BODY}', headers: { authorization: "Bearer test" } };
      console.log(await (await fetch(process.env.OPENAI_API_BASE + "/chat/completions", init)).text());`),
        { OPENAI_API_BASE: "https://elsewhere.test/v1" },
      ),
    ));

  testWith(
    ["curl", "--version"],
    "the machine's proxy is passed by, and its exceptions are kept",
    async () => {
      const proxy = await startUpstream((response) => response.end("From the machine's proxy"));
      const script = `test "\${no_proxy%%,*}" = intranet.test && curl -sS $OPENAI_BASE_URL/chat/completions -H "authorization: a" -d '${BODY}'`;
      await expectAnswer(
        serve([], ["sh", "-c", script], { http_proxy: proxy.url, NO_PROXY: "intranet.test" }),
      );
    },
  );
});

test("the command runs its code as it is, whatever has become of its cache", () => {
  const folder = scratchFolder();
  const [launcher, code, cache] = ["cli.cjs", "command.cjs", "command.cache"].map((name) => {
    copyFileSync(join(dirname(cliPath), name), join(folder, name));
    return join(folder, name);
  });
  const env = { NODE_PATH: join(repository, "node_modules") };
  const help = () => spawnSync(process.execPath, [launcher, "--help"], { env, encoding: "utf8" }).stdout;
  const [source, compiled] = [readFileSync(code, "utf8"), readFileSync(cache)];

  writeFileSync(code, source.replace("record-and-replay", "RECORD-AND-REPLAY"));
  expect(help()).toContain("RECORD-AND-REPLAY");
  writeFileSync(code, source);
  for (const damage of [
    () => writeFileSync(cache, compiled.fill(7, 1000)),
    () => writeFileSync(cache, ""),
    () => rmSync(cache),
  ]) {
    damage();
    expect(help()).toContain("record-and-replay");
  }
});
