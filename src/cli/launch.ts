#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

// Compiling the command takes as long as all the rest of starting, so the build keeps V8's compiled form.
// Another version of Node passes over that cache, and compiles the source.
const filename = join(__dirname, "command.cjs");

export const script = new Script(`(function (require, __filename) {${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData: readFileSync(join(__dirname, "command.cache")),
});

script.runInThisContext()(require, filename);
