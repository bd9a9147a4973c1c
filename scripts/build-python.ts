// Makes the folder that the Python wheel carries: the built command, without the JavaScript library.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [target] = process.argv.slice(2);
if (!target) throw new Error("Name the folder to write.");
const { name, version, license, imports, exports } = JSON.parse(readFileSync("package.json", "utf8"));

const isLibrary = (file: string): boolean =>
  /\.js$|\.d\.c?ts$|\.map$|^(?:index|jest|playwright|summary|library|errors)\./.test(file);
for (const file of readdirSync("dist").filter((each) => !isLibrary(each)))
  cpSync(join("dist", file), join(target, "dist", file), { recursive: true });
cpSync("LICENSE", join(target, "LICENSE"));
// The command finds its own files through these.
const manifest = {
  name,
  version,
  license,
  imports,
  exports: { "./package.json": exports["./package.json"] },
};
writeFileSync(join(target, "package.json"), JSON.stringify(manifest));
