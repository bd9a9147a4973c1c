import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runShell, userProject } from "../support/doc-examples.js";
import { cassetteFiles, writeFile } from "../support/folders.js";
import { connect, converse, recorder, urlOf } from "./support.js";

const KEY = `sk-proj-${"Zx9Qw3Er7Ty1Ui5Op".repeat(3)}`;

test("the commands read, check, skip and prune sessions", async () => {
  const project = userProject();
  const { tape, cassettes } = await recorder({ cassettes: join(project, "cassettes") });
  await converse(urlOf(tape));
  const unused = await connect(urlOf(tape, "/v1/unused"));
  unused.send(randomBytes(400_000));
  await unused.until(2);
  await unused.close();
  await tape.close();
  const [used] = cassetteFiles(cassettes);
  const run = async (command) => {
    const { status, stdout, stderr } = await runShell(`tokentape ${command}`, project);
    return `${stdout}${stderr}exit ${status}`;
  };
  expect(await run("ls")).toMatch(/101 +1 +6 .*realtime[\s\S]*exit 0/);
  expect(await run(`drift openai --upstream ${tape.url}`)).toContain("a WebSocket");

  writeFile(cassettes, used, readFileSync(join(cassettes, used), "utf8").replace("hello", `my ${KEY}`));
  const shown = await run(`show ${used}`);
  expect(shown).toMatch(
    /server +{ "type": "session.created"[\s\S]*client +\(5 bytes, binary\)[\s\S]*with 4001/,
  );
  expect(shown + (await run(`show ${used} --json`))).not.toContain(KEY);
  expect(await run("check")).toMatch(/socket\.messages[\s\S]*exit 1/);
  expect(await run("check --fix")).toContain("exit 0");

  const audio = readdirSync(cassettes).find((name) => name.endsWith(".audio"));
  renameSync(join(cassettes, audio), join(project, audio));
  expect(await run("check")).toMatch(new RegExp(`${audio}.*missing[^]*exit 1`));
  renameSync(join(project, audio), join(cassettes, audio));

  const app = `import WebSocket from "ws";
    const socket = new WebSocket(process.env.OPENAI_BASE_URL + "/realtime?model=gpt-realtime");
    socket.on("message", () => socket.close());`;
  writeFile(project, "app.js", app);
  const served = "tokentape serve --port 0 --strict -- node app.js";
  expect(await run(`prune --delete --yes -- ${served}`)).toContain("exit 0");
  expect(readdirSync(cassettes)).toEqual([used]);
});

test("the inspector shows both directions, with no secret", async () => {
  const { tape } = await recorder();
  const client = await connect(urlOf(tape));
  await client.until(1);
  client.send({ type: "response.create", text: `my ${KEY}` });
  await client.until(5);
  await client.close();
  const detail = await (await fetch(`${tape.url}/_tokentape/requests/${tape.requests[0].id}`)).json();
  expect(detail.response.frames.map(({ from }) => from[0]).join("")).toBe("scssssc");
  expect(JSON.stringify([detail, tape.requests])).not.toContain(KEY.slice(10, 24));
});
