import { CassetteReader } from "../../cassettes/reader.js";
import type { CassetteSource } from "../../cassettes/source.js";
import type { Turn } from "../../cassettes/turn.js";
import { Contrast, recordedGist } from "../../changes/contrast.js";
import { type DescribedChange, Describer, diffLines, FULL } from "../../changes/description.js";
import { Matcher } from "../../matching/matcher.js";
import { SentRequest } from "../../matching/sent-request.js";
import type { Registry } from "../../providers/registry.js";
import type { Redactor } from "../../redaction/redactor.js";
import { TapeError } from "../../support/errors.js";
import { surroundingsOf } from "../../surroundings/surroundings.js";
import type { Versions } from "./git.js";
import { type Pair, pairTurns } from "./pairs.js";
import { answerText, questionText } from "./texts.js";

/** What has become of one turn, with secrets redacted. */
export interface TurnDifference {
  readonly file: string;
  /** From 1. Of a removed turn, where it stood. */
  readonly turn: number;
  readonly state: "added" | "removed" | "changed";
  /** Its former file, if that was in another folder. */
  readonly movedFrom?: string | undefined;
  /** What differs in its request. */
  readonly changes: readonly DescribedChange[];
  /** What an added or removed turn asks, each line after `+ ` or `- `. */
  readonly question: readonly string[];
  /** The lines of its answer that differ, the same way. */
  readonly answer: readonly string[];
  readonly isStale: boolean;
  readonly wasStale: boolean;
}

export interface Differences {
  readonly turns: readonly TurnDifference[];
  /** The files that cannot be read, on either side. */
  readonly problems: readonly string[];
}

interface Context {
  readonly profiles: Registry;
  readonly redactor: Redactor;
  label(path: string): string;
}

const takesText = ({ stored }: Turn): string =>
  JSON.stringify(stored.takes.map(({ requestHash: _, ...take }) => take));

/** Turn by turn. What only a file's format, or the ids and times in an answer, have changed is left out. */
export function differencesIn(versions: Versions, context: Context): Differences {
  const { profiles, redactor } = context;
  const label = (path: string): string => redactor.text(context.label(path));
  const problems: string[] = [];
  const unreadable = new Set<string>();
  const turnsIn = (source: CassetteSource, side: string): Turn[] => {
    const reader = new CassetteReader(source, profiles);
    return versions.paths.flatMap((path) => {
      const cassette = source.stampOf(path) ? reader.tryRead(path) : undefined;
      if (!(cassette instanceof TapeError)) return cassette?.turns ?? [];
      problems.push(`${label(path)} ${side} unreadable: ${redactor.text(cassette.message)}`);
      unreadable.add(path);
      return [];
    });
  };
  const sides = [turnsIn(versions.before, "was"), turnsIn(versions.after, "is")];
  const [old = [], now = []] = sides.map((turns) =>
    turns.filter(({ cassette }) => !unreadable.has(cassette)),
  );
  const [matcher, here, describer] = [new Matcher(), surroundingsOf({}), new Describer(FULL)];
  const contrastOf = (before: Turn, after: Turn): Contrast =>
    new Contrast(before, {
      matcher,
      sent: new SentRequest(after.request, after.operation, here),
      gist: recordedGist(after),
    });

  function differenceOf({ before, after }: Pair): TurnDifference[] {
    const turn = (after ?? before) as Turn;
    const linesOf = (textOf: (turn: Turn) => string): string[] => {
      const [one, other] = [before, after].map((side) => side && redactor.text(textOf(side)));
      return diffLines(one, other, FULL);
    };
    const isBoth = before !== undefined && after !== undefined;
    const difference: TurnDifference = {
      file: label(turn.cassette),
      turn: turn.number,
      state: isBoth ? "changed" : after ? "added" : "removed",
      movedFrom: isBoth && before.folder !== after.folder ? label(before.cassette) : undefined,
      changes:
        isBoth && before.hash !== after.hash
          ? describer.describe(contrastOf(before, after).changes(), redactor)
          : [],
      question: isBoth ? [] : linesOf(questionText),
      answer: isBoth && takesText(before) === takesText(after) ? [] : linesOf(answerText),
      isStale: after?.hasStaleTake() === true,
      wasStale: before?.hasStaleTake() === true,
    };
    const { movedFrom, changes, answer, isStale, wasStale } = difference;
    return isBoth && !movedFrom && changes.length + answer.length === 0 && isStale === wasStale
      ? []
      : [difference];
  }

  const turns = pairTurns(old, now, (before, after) => contrastOf(before, after).distance()).flatMap(
    differenceOf,
  );
  turns.sort((one, other) =>
    one.file === other.file ? one.turn - other.turn : one.file < other.file ? -1 : 1,
  );
  return { turns, problems };
}
