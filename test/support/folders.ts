import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { formatCassette } from "../../src/cassettes/format/cassette-text.js";
import { packTake } from "../../src/cassettes/format/packed-take.js";
import { readCassette } from "../../src/cassettes/reader.js";
import { Turn } from "../../src/cassettes/turn.js";
import { Registry } from "../../src/providers/registry.js";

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

const profiles = new Registry();

/** The turns of one file, each as a cassette of its own with its whole request and its frames. */
export function readTurns(path) {
  return readCassette(path, profiles).turns.map((turn) => {
    const { operation: _, lenient: __, ...content } = turn.content();
    return JSON.parse(JSON.stringify({ version: 2, ...content }));
  });
}

/** Every turn below a folder, in the order of the files' names. */
export function readCassettes(folder) {
  return cassetteFiles(folder).flatMap((name) => readTurns(join(folder, name)));
}

/** The text of one file in today's format, with these turns. */
export function cassetteText(...turns) {
  return formatCassette(
    turns.map(
      (turn, index) => new Turn("", index + 1, { ...turn, takes: turn.takes.map(packTake) }, profiles),
    ),
  );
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
