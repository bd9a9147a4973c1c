import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The licences of the libraries that are bundled into dist ask to go with them. */
export function writeNotices(bundledFiles: readonly string[]): void {
  const folders = new Set(
    bundledFiles.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}`;
  });
  writeFileSync("dist/THIRD-PARTY-NOTICES.txt", `${notices.join("\n\n----\n\n")}\n`);
}
