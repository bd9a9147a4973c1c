import { matchesIn } from "../support/matches.js";
import { labelled } from "./assignments.js";
import type { FoundSecret } from "./kinds.js";
import { labelOf, NAME_PART } from "./names.js";

const HAS_NAME = new RegExp(NAME_PART, "i");
/** A line of names and nothing else, as CSV, a database's shell or Markdown begins a table. */
const HEAD = /^(?=[^\n]{0,500}[,;|\t])[\w ,;|\t"-]{5,1000}\r?$/gm;
const RULE = /^[\s|+:-]*$/;

/** The secrets in a table whose column is named for them. */
export function findInColumns(text: string): FoundSecret[] {
  if (!text.includes("\n")) return [];
  const findings: FoundSecret[] = [];
  let read = 0;
  for (const { 0: head, index } of matchesIn(text, HEAD)) {
    if (index < read || !HAS_NAME.test(head)) continue;
    const delimiter = /[|\t;,]/.exec(head)?.[0] as string;
    const names = head.split(delimiter).map((name) => name.replaceAll('"', "").trim());
    const labels = names.map((name) => (name.split(" ").length <= 2 ? labelOf(name) : undefined));
    if (!labels.some((label) => label?.isCertain)) continue;
    for (read = index + head.length + 1; read < text.length; ) {
      const lineEnd = text.indexOf("\n", read);
      const line = text.slice(read, lineEnd === -1 ? undefined : lineEnd);
      const cells = RULE.test(line) ? [] : line.split(delimiter);
      if (line.trim() === "" || (cells.length > 0 && cells.length !== names.length)) break;
      let start = read;
      cells.forEach((cell, column) => {
        const [label, value] = [
          labels[column],
          cell
            .replace(/^[\s"]+/, "")
            .trimEnd()
            .replace(/"$/, ""),
        ];
        const found = label?.isCertain && labelled(label, value, start + cell.indexOf(value));
        if (found) findings.push({ ...found, isDoubtful: found.isDoubtful || !/\d/.test(value) });
        start += cell.length + 1;
      });
      read += line.length + 1;
    }
  }
  return findings;
}
