#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

// Compiling the command takes as long as all the rest of starting, so the build keeps V8's compiled form.
// Another version of Node passes over that cache, and compiles the source.
const filename = join(__dirname, "command.cjs");
const cacheFile = join(__dirname, "command.cache");
const source = readFileSync(filename);

/** V8 compares only the source's length, and trusts the cache's bytes. So the cache begins with a checksum of both. */
function checksumOf(compiled: Buffer): Buffer {
  return Buffer.from(Uint32Array.of(crc32(compiled, crc32(source))).buffer);
}

function readCache(): Buffer | undefined {
  try {
    const cache = readFileSync(cacheFile);
    // V8 copies data that does not begin on a multiple of eight bytes.
    const compiled = cache.subarray(8);
    return checksumOf(compiled).equals(cache.subarray(0, 4)) ? compiled : undefined;
  } catch {
    return undefined;
  }
}

const script = new Script(`(function (require, __filename) {${source}\n})`, {
  filename,
  cachedData: readCache(),
});

/** For the build: a cache of all that has been compiled so far. */
export function makeCache(): Buffer {
  const compiled = script.createCachedData();
  return Buffer.concat([checksumOf(compiled), Buffer.alloc(4), compiled]);
}

script.runInThisContext()(require, filename);
