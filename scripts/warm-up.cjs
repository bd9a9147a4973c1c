// Runs the built command through a start and two answers, then saves all that V8 has compiled.
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

const folder = mkdtempSync(join(tmpdir(), "tokentape-build-"));
const take = {
  status: 200,
  headers: { "content-type": "text/event-stream" },
  headersAt: 0,
  ending: "finish",
};
const cassette = {
  version: 1,
  request: {
    provider: "openai",
    method: "POST",
    path: "/v1/responses",
    body: { model: "m", input: "taped" },
  },
  takes: [{ ...take, frames: [[0, "data: {}\n\n"]] }],
};
writeFileSync(join(folder, "taped.json"), JSON.stringify(cassette));
writeFileSync(join(folder, "tokentape.config.json"), JSON.stringify({ cassettes: ".", speed: "max" }));

const client = `
  const post = (path, body) => fetch(process.env.OPENAI_BASE_URL + path, { method: "POST", body: JSON.stringify(body), headers: { authorization: "any" } });
  post("/responses", { model: "m", input: "taped" }).then(() => post("/chat/completions", { model: "m", messages: [{ role: "user", content: "Hi" }] }));`;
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
  "-e",
  client,
);
const { makeCache } = require("../dist/cli.cjs");

process.on("exit", () => {
  writeFileSync("dist/command.cache", makeCache());
  rmSync(folder, { recursive: true });
});
