import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import type { StoredRequest } from "../core/request.js";
import { lazy } from "../support/lazy.js";
import { matchesIn } from "../support/matches.js";
import { stringsIn } from "../support/strings-in.js";
import { daysMeantBy, localDay, utcDay } from "./days.js";
import {
  FOLDER_KINDS,
  type FolderKind,
  foldersAlong,
  hasToolsName,
  homeOf,
  isInside,
  mayBeRandom,
  mayMention,
  statedFolders,
  TEMP_MARKS,
  tempPathPattern,
} from "./folders.js";
import { todayPattern } from "./patterns.js";

/** The day and the folders of a recording, as far as its request mentions them. */
export type RecordedIn = { day?: string | undefined } & { [kind in FolderKind]?: string[] | undefined };

/** Where and when a request is sent. */
export interface Surroundings {
  readonly working: readonly string[];
  readonly home: readonly string[];
  readonly tempRoot: readonly string[];
  readonly tempPaths: RegExp;
  /** Today here, and today in UTC. */
  days(): readonly string[];
  /** Whether a path below a temp root is a folder made for one run. */
  isTemp(path: string): boolean;
}

/** A folder by the name that it is given, and by the one that links lead to. */
function namesOf(path: string | undefined): string[] {
  if (!path) return [];
  const names = [path.replace(/[\\/]+$/, ""), ...(existsSync(path) ? [realpathSync.native(path)] : [])];
  return [...new Set(names)].filter((name) => /[^\\/:]{2}/.test(name));
}

/** mkdtemp makes its folders so. Their names alone cannot be told from an order's or a customer's. */
function isPrivate(path: string): boolean {
  if (!existsSync(path)) return false;
  const stats = statSync(path);
  const mode = stats.mode & 0o777;
  if (!stats.isDirectory()) return mode === 0o600 && /[\\/]tmp[^\\/]+$/.test(path);
  // Windows has no such mode.
  return process.platform === "win32" || mode === 0o700;
}

/** This process's own. An app that runs elsewhere is known by the folder that its prompt states. */
export function surroundingsOf(environment: NodeJS.ProcessEnv): Surroundings {
  const home = lazy(() => namesOf(environment.HOME ?? homedir()));
  const tempRoot = lazy(() => namesOf(environment.TMPDIR ?? tmpdir()));
  const tempPaths = lazy(() => tempPathPattern(tempRoot()[0]));
  const workingFolders = new Map<string, string[]>();
  return {
    get working() {
      const folder = process.cwd();
      if (!workingFolders.has(folder)) {
        const isShellsName = namesOf(environment.PWD).includes(folder);
        workingFolders.set(folder, namesOf(isShellsName ? environment.PWD : folder));
      }
      return workingFolders.get(folder) as string[];
    },
    get home() {
      return home();
    },
    get tempRoot() {
      return tempRoot();
    },
    get tempPaths() {
      return tempPaths();
    },
    days: () => [localDay(new Date()), utcDay(new Date())],
    isTemp: (path) => hasToolsName(path) || (mayBeRandom(path) && isPrivate(path)),
  };
}

/** An inline file can be many megabytes of base64, and names no folder. */
function textsOf(request: StoredRequest): string[] {
  return [...stringsIn(request)].filter((text) => text.length < 4000 || !/^[\w+/=:;,.-]{4000}/.test(text));
}

const MOST_OUTER = 8;
const usualTempPaths = lazy(() => tempPathPattern());

/** The day and the folders that a request mentions. With no surroundings, those that its text alone gives away. */
export function recordedInFor(request: StoredRequest, here?: Surroundings): RecordedIn {
  const texts = textsOf(request);
  const withPaths = texts.filter((text) => text.includes("/") || text.includes("\\"));
  const all = [...new Set(withPaths.flatMap(statedFolders))].filter((folder) => folder.length > 1);
  // A command's own folder, inside the working one, must not be free to become any other.
  const stated = all.filter(
    (folder, index) => !all.slice(0, Math.min(index, MOST_OUTER)).some((outer) => isInside(folder, outer)),
  );
  const marks = [...TEMP_MARKS, ...(here?.tempRoot ?? [])];
  const tempPaths = withPaths
    .filter((text) => marks.some((mark) => text.includes(mark)))
    .flatMap((text) => matchesIn(text, here?.tempPaths ?? usualTempPaths()));
  const distinct = new Map(tempPaths.map((match) => [match[0], match]));
  const found = {
    tempRoot: [...(here?.tempRoot ?? [])],
    working: [...stated, ...(here?.working ?? [])],
    home: [...stated.flatMap((folder) => homeOf(folder) ?? []), ...(here?.home ?? [])],
    temp: [...distinct.values()].flatMap((match) => foldersAlong(match).filter(here?.isTemp ?? hasToolsName)),
  };
  const [today] = here?.days() ?? [];
  const hasToday = (text: string): boolean =>
    text.includes((today as string).slice(0, "2027".length)) &&
    matchesIn(text, todayPattern()).some(([day]) => daysMeantBy(day).includes(today as string));
  return mentionedIn(request, { day: today && texts.some(hasToday) ? today : undefined, ...found });
}

/** Without the folders that a request does not hold. One that was redacted there must not be given away here. */
export function mentionedIn(request: StoredRequest, recordedIn: RecordedIn): RecordedIn {
  const texts = lazy(() => textsOf(request));
  const isMentioned = (folder: string): boolean => texts().some((text) => mayMention(text, folder));
  const folders = FOLDER_KINDS.map(
    (kind) => [kind, [...new Set(recordedIn[kind])].filter(isMentioned)] as const,
  );
  const { day } = recordedIn;
  return { ...(day && { day }), ...Object.fromEntries(folders.filter(([, paths]) => paths.length > 0)) };
}
