import { expect, test, vi } from "vitest";
import { runCli, startCli } from "../support/cli.js";
import { cassetteOf, readCassettes, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, readerOf } from "../support/http.js";
import { chatStream, SSE, startUpstream } from "../support/upstream.js";

const node = (code) => ["--port", "0", "--", process.execPath, "--input-type=module", "-e", code];
const ASK_AND_SWALLOW = `await fetch(process.env.OPENAI_BASE_URL + "/models").catch(() => {});`;
const NOWHERE = "http://127.0.0.1:1";

async function environmentOf(words, env) {
  const { stdout } = await runCli([...words, ...node("console.log(JSON.stringify(process.env))")], {
    env,
    cwd: scratchFolder(),
  });
  return JSON.parse(stdout);
}

test("a command gets base URLs and placeholder keys, never the real ones", async () => {
  const env = await environmentOf(["serve"], { OPENAI_API_KEY: "real-key-1234" });
  expect(env).toMatchObject({
    LEIOLAI_BASE_URL: `${env.TOKENTAPE_URL}/leiolai/v1`,
    AVEY_BASE_URL: `${env.TOKENTAPE_URL}/avey/llm`,
    OPENAI_BASE_URL: `${env.TOKENTAPE_URL}/openai/v1`,
    ANTHROPIC_BASE_URL: `${env.TOKENTAPE_URL}/anthropic`,
    OPENAI_API_KEY: "tokentape-placeholder",
    AVEY_API_KEY: "tokentape-placeholder",
  });
});

test("a recorded provider gets a placeholder only if the recorder has its key", async () => {
  const words = ["record", "my-llm", "--upstream", NOWHERE];
  expect(await environmentOf(words, {})).not.toHaveProperty("MY_LLM_API_KEY");
  expect(await environmentOf(words, { MY_LLM_API_KEY: "real-key-1234" })).toMatchObject({
    MY_LLM_API_KEY: "tokentape-placeholder",
    MY_LLM_BASE_URL: expect.stringMatching(/\/my-llm$/),
  });
});

test.each([
  [[], "process.exit(7)", 7],
  [[], ASK_AND_SWALLOW, 0],
  [["--strict"], ASK_AND_SWALLOW, 1],
  [["--strict"], `${ASK_AND_SWALLOW} process.exit(7)`, 7],
  [[], "process.kill(process.pid, 'SIGKILL')", 137],
])("serve %s -- %s exits with %i", async (flags, code, status) => {
  expect((await runCli(["serve", ...flags, ...node(code)], { cwd: scratchFolder() })).status).toBe(status);
});

test("the log has a line a request, explains a near miss, and cannot steer the terminal", async () => {
  const cwd = scratchFolder();
  writeFile(cwd, "cassettes/paint.json", cassetteOf(ask("Please paint the whole house green today"), "done"));
  const server = await startCli(["serve", "--speed", "max"], { cwd });
  await answerOf(chat(server, ask("Please paint the whole house green today")));
  await answerOf(
    chat({ url: `${server.url}/s/%1B%5B2J` }, ask("Please paint the whole house \u009b31m today")),
  );
  await vi.waitFor(() => expect(server.output.stdout).toMatch(/near miss: cassettes\/paint\.json, .*green/));
  const { status, stdout } = await server.stop("SIGINT");
  expect(status).toBe(0);
  expect(stdout).toMatch(/cassette +200 +POST \/openai\/v1\/chat\/completions +0 events +\d+ ms\n/);
  expect(stdout).toContain(`${server.url}/_tokentape/`);
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
});

test("with --quiet only the URL is printed", async () => {
  const server = await startCli(["serve", "--quiet", "--speed", "max", "--fault", "status"], {
    cwd: scratchFolder(),
  });
  expect((await chat(server, ask("Hi"))).status).toBe(500);
  expect((await server.stop()).stdout).toBe(`tokentape is listening on ${server.url}\n`);
});

test.each(["SIGINT", "SIGTERM"])("%s finishes pending writes", async (signal) => {
  const upstream = await startUpstream((response) => response.writeHead(200, SSE).write(chatStream("Hi")));
  const cassettes = scratchFolder();
  const recorder = await startCli(["record", "openai", "--upstream", upstream.url, "--cassettes", cassettes]);
  const responses = await Promise.all(
    Array.from({ length: 20 }, (_, n) => chat(recorder, ask(`Q${n}`, { stream: true }))),
  );
  await Promise.all(responses.map((response) => readerOf(response).until("[DONE]")));
  const { status, stdout } = await recorder.stop(signal);
  expect(status).toBe(0);
  expect(stdout).toContain(`openai from ${upstream.url}`);
  expect(readCassettes(cassettes).map(({ takes }) => takes[0].ending)).toEqual(Array(20).fill("finish"));
});

test("the config file is found, its folder is relative to it, and flags win", async () => {
  const cwd = scratchFolder();
  writeFile(cwd, "tokentape.config.yaml", "\uFEFFstrict: true\r\nspeed: 2\r\ncassettes: tapes\r\n");
  writeFile(cwd, "tapes/a.json", cassetteOf(ask("Hi"), "taped"));
  const found = await startCli(["serve", "--speed", "max"], { cwd });
  expect(await (await fetch(`${found.url}/_tokentape/settings`)).json()).toMatchObject({
    strict: true,
    speed: "max",
  });
  const named = await startCli(["serve", "--config", `${cwd}/tokentape.config.yaml`]);
  expect(await answerOf(chat(named, ask("Hi")))).toBe("taped");
});

test.each([
  [["serve", "--stict"], {}, /unknown option '--stict'.*--strict/],
  [["serve", "pytest"], {}, /too many arguments/],
  [["serve", "--speed", "fast"], {}, /--speed: must be/],
  [["serve", "--port", "70000"], {}, /--port: /],
  [["serve", "--fault", "explode"], {}, /--fault: .*one of .*truncate/],
  [["serve", "--config", "absent.json"], {}, /cannot read the config file absent\.json/],
  [["serve"], { "tokentape.config.json": '{"sped": 1}' }, /tokentape\.config\.json: sped: unknown key/],
  [["serve"], { "tokentape.config.json": '{\n"speed": 1,\n}' }, /not valid JSON.* line 3/],
  [["serve"], { "tokentape.config.yaml": "a: [" }, /not valid YAML/],
  [["serve"], { cassettes: "a file" }, /cannot read the cassette folder/],
  [["serve", "--port", "0", "--", "no-such-command"], {}, /cannot run no-such-command/],
  [["record"], {}, /missing required argument/],
  [["record", "acme"], {}, /give --upstream/],
  [["record", "acme", "--upstream", "ftp://localhost"], {}, /--upstream: must be an http/],
  [["record", "avey", "openai", "--upstream", NOWHERE], {}, /--upstream serves one provider/],
])("%s with %o fails in one line", async (words, files, message) => {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFile(cwd, name, content);
  const { status, stderr } = await runCli(words, { cwd });
  expect(status).toBe(2);
  expect(stderr).toMatch(/^(?:tokentape is listening.*\n)?tokentape: .*\n$/);
  expect(stderr).toMatch(message);
});

test("a busy port fails in one line", async () => {
  const { port } = new URL((await startUpstream(() => {})).url);
  const { status, stderr } = await runCli(["serve", "--port", port], { cwd: scratchFolder() });
  expect([status, stderr]).toEqual([
    2,
    `tokentape: cannot listen on 127.0.0.1:${port}: the port is in use; choose another with --port\n`,
  ]);
});

test.each(["serve", "record", "sweep", "ls", "show", "check", "prune", "drift", "import"])(
  "%s --help has examples",
  async (name) => {
    expect(await runCli([name, "--help"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(`Examples:\n.*tokentape ${name}`),
    });
  },
);
