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

const take = {
  recordedAt: "2027-01-01T00:00:00.000Z",
  status: 200,
  headers: { "content-type": "text/event-stream" },
  headersAt: 0,
  ending: "finish",
  values: { start: { raw: "data: " }, content: { text: ["In", "/srv/old"], cuts: "3 4*2" } },
  frames: [
    ["0 +1*2", '{{*start}}{"choices":[{"delta":{"content":"{{content}}"}}]}\n\n'],
    [3, "data: [DONE]\n\n"],
  ],
};
const { messages, ...settings } = bodyIn("/srv/old");
const setup = {
  provider: "openai",
  method: "POST",
  path: "/v1/chat/completions",
  recordedIn: { working: ["/srv/old"] },
  messagesIn: "messages",
  body: { ...settings, messages: [] },
};
const turns = [
  { messages, takes: [take] },
  { messages: [{ ...later, content: { $lines: [later.content] } }], takes: [take] },
];
writeFileSync(
  join(folder, "openai.warm-up.00000000.json"),
  JSON.stringify({ version: 3, setup, turns }, null, "\t"),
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
// V8 takes a cache only under the flags that it was made with, and the command changes one once it has started.
require("node:v8").setFlagsFromString = () => {};
const { makeCache } = require("../dist/cli.cjs");

process.on("exit", () => {
  writeFileSync("dist/command.cache", makeCache());
  rmSync(folder, { recursive: true });
});
