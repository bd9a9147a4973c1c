import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder that lasts until the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tokentape-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Every `.json` file below a folder, sorted, as paths inside it. */
export function cassetteFiles(folder) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".json"))
    .sort();
}

export function readCassettes(folder) {
  return cassetteFiles(folder).map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
}

export function writeFile(folder, name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return path;
}

/** A made-up cassette for an OpenAI Chat request, with a plain take for each of `answers`. */
export function cassetteOf(body, ...answers) {
  return {
    version: 1,
    request: { provider: "openai", method: "POST", path: "/v1/chat/completions", body },
    takes: answers.map((answer) => ({
      status: 200,
      headers: { "content-type": "application/json" },
      headersAt: 0,
      ending: "finish",
      frames: [
        [0, JSON.stringify({ choices: [{ index: 0, message: { role: "assistant", content: answer } }] })],
      ],
    })),
  };
}
