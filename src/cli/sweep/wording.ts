import { basename, relative, sep } from "node:path";
import type { Redactor } from "../../redaction/redactor.js";
import { printable, shellWord } from "../../support/printable.js";
import type { Wording } from "../../sweep/wording.js";
import { URL_VARIABLE_EXAMPLE } from "../examples.js";
import type { SweepFlags } from "./flags.js";

/** The flags that can change what a run does. */
const CARRIED = ["cassettes", "config", "host", "port", "speed", "seed", "fault"] as const;

/** A word that stays on one line, and still means the same to a POSIX shell. */
function oneLineWord(text: string): string {
  if (printable(text) === text) return shellWord(text);
  const inOctal = (character: string): string =>
    [...Buffer.from(character)].map((byte) => `\\0${byte.toString(8).padStart(3, "0")}`).join("");
  const escapes: Record<string, string> = { "\\": "\\\\", "\n": "\\n" };
  const escaped = [...text].map((one) => escapes[one] ?? (printable(one) === one ? one : inOctal(one)));
  return `"$(printf %b ${shellWord(escaped.join(""))})"`;
}

/** This program, as the user's shell can find it. */
function ownName(): string[] {
  const script = process.argv[1] ?? "";
  if (basename(script) !== "tokentape") {
    const near = relative(".", script);
    return ["node", near.startsWith("..") ? script : near];
  }
  return script.split(sep).includes(".bin") ? ["npx", "tokentape"] : ["tokentape"];
}

/** How `tokentape sweep` speaks. */
export function commandWording(flags: SweepFlags, command: readonly string[], redactor: Redactor): Wording {
  const carried = CARRIED.flatMap((name) =>
    [flags[name] ?? []].flat().flatMap((value) => [`--${name}`, value]),
  );
  return {
    noRequest: `The program must take its URL from <NAME>_BASE_URL, such as ${URL_VARIABLE_EXAMPLE}, or from TOKENTAPE_URL.`,
    stray: "The program must make its requests anew in each run: turn off any cache that it keeps.",
    noResult: "The program must print what it made of the answer on standard output.",
    unsteady: "Leave out what changes with --ignore REGEXP.",
    reproduce({ fault, aim }) {
      const request = Object.keys(aim).length > 0 ? ["--request", printable(JSON.stringify(aim))] : [];
      const own = [...ownName(), "sweep", ...carried, "--once", JSON.stringify(fault), ...request];
      return [...own, "--", ...command.map((word) => redactor.text(word))].map(oneLineWord).join(" ");
    },
  };
}
