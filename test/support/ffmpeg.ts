import { execFile, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchFolder } from "./folders.js";

export const hasFfmpeg = spawnSync("ffprobe", ["-version"]).status === 0;

if (!hasFfmpeg) console.warn("Skipped the tests that decode media: ffprobe is absent.");

async function run(program, bytes, argumentsFor) {
  const file = join(scratchFolder(), "media");
  writeFileSync(file, bytes);
  const strict = ["-v", "error", "-err_detect", "crccheck+bitstream+buffer+explode"];
  const options = { encoding: "buffer", maxBuffer: 2 ** 27 };
  const { stdout, stderr } = await promisify(execFile)(program, [...strict, ...argumentsFor(file)], options);
  if (stderr.length > 0) throw new Error(stderr.toString());
  return stdout;
}

/** What ffprobe finds in a file with no name to go by, having decoded all of it. It throws at any complaint. */
export async function probe(bytes) {
  const show = ["-count_frames", "-show_streams", "-of", "json"];
  return JSON.parse(await run("ffprobe", bytes, (file) => [...show, file])).streams[0];
}

/** A file's samples or pixels, in the form that these output options give. */
export const decode = (bytes, options) =>
  run("ffmpeg", bytes, (file) => ["-i", file, ...options.split(" "), "-"]);
