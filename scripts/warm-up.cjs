// Runs the built command through a start and the usual kinds of answer, then saves all that V8 has compiled.
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

const folder = mkdtempSync(join(tmpdir(), "tokentape-build-"));
const bodyIn = (place, ...more) => ({
  model: "m",
  stream: true,
  messages: [{ role: "user", content: `Working directory: ${place} ${"x".repeat(3000)}` }, ...more],
});
const later = { role: "user", content: "Go on" };

function writeCassette(name, body, continues) {
  const request = { provider: "openai", method: "POST", path: "/v1/chat/completions", body };
  const frames = [[0, 'data: {"choices":[{"delta":{"content":"/srv/old"}}]}\n\n']];
  const headers = { "content-type": "text/event-stream" };
  const takes = [{ status: 200, headers, headersAt: 0, ending: "finish", frames }];
  const cassette = { version: 2, recordedIn: { working: ["/srv/old"] }, continues, request, takes };
  writeFileSync(join(folder, name), `${JSON.stringify(cassette, null, 2)}\n`);
}

writeCassette("first.json", bodyIn("/srv/old"));
writeCassette(
  "second.json",
  { model: "m", stream: true, messages: [later] },
  { file: "first.json", shares: { messages: [[0, 1]] } },
);
writeFileSync(join(folder, "tokentape.config.json"), JSON.stringify({ cassettes: ".", speed: "max" }));

const bodies = [bodyIn("/srv/new"), bodyIn("/srv/new", later), { model: "gpt-4o", messages: [later] }];
const client = `
  for (const body of ${JSON.stringify(bodies)}) {
    const request = { method: "POST", body: JSON.stringify(body), headers: { authorization: "any" } };
    await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", request)).text();
  }`;
const config = ["--config", join(folder, "tokentape.config.json")];
process.argv.splice(
  2,
  Infinity,
  "serve",
  ...config,
  "--port",
  "0",
  "--quiet",
  "--",
  process.execPath,
  "--input-type=module",
  "-e",
  client,
);
const { makeCache } = require("../dist/cli.cjs");

process.on("exit", () => {
  writeFileSync("dist/command.cache", makeCache());
  rmSync(folder, { recursive: true });
});
