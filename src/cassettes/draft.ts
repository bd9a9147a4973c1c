import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { StoredRequest } from "../core/request.js";
import { TapeError } from "../support/errors.js";
import { isObject } from "../support/json.js";
import { mentionedIn } from "../surroundings/surroundings.js";
import type { PackedTake } from "./format/file-schema.js";
import { packTake } from "./format/packed-take.js";
import type { Remarks } from "./format/parsed.js";
import { cassetteName, hintOf, partName } from "./names.js";
import type { Cassette, CassetteReader } from "./reader.js";
import { isSameValue, requestHash } from "./request-hash.js";
import type { Take } from "./schema.js";
import { type StoredTurn, Turn, type TurnContent } from "./turn.js";

/** A file as it is to be written. With no turns, it is to be deleted. */
export interface Edited extends Remarks {
  readonly before: Cassette | undefined;
  readonly turns: readonly Turn[];
}

/** A next file starts with the whole history again, so one is begun only where the takes far outweigh that. */
const FULL_FILE = { bytes: 1024 * 1024, requests: 4 };

/** With the objects of an earlier request where it has the same, so that a long conversation is held once. */
function sharingWith(request: StoredRequest, earlier: StoredRequest | undefined): StoredRequest {
  const other = earlier?.body;
  if (!isObject(request.body) || !isObject(other)) return request;
  const shared = (own: unknown, known: unknown): unknown => {
    if (Array.isArray(own) && Array.isArray(known))
      return own.map((item, index) => shared(item, known[index]));
    return isSameValue(own, known) ? known : own;
  };
  const fields = Object.entries(request.body).map(([name, value]) => [name, shared(value, other[name])]);
  return { ...request, body: Object.fromEntries(fields) };
}

function storedWith(
  { request, recordedIn, note, lenient }: Omit<TurnContent, "takes">,
  takes: readonly PackedTake[],
): StoredTurn {
  // A folder that was redacted in the request must not be given away here.
  return { request, note, lenient, takes, recordedIn: recordedIn && mentionedIn(request, recordedIn) };
}

function firstOfChain(cassette: Cassette): string {
  let first = cassette;
  while (first.earlier) first = first.earlier;
  return first.path;
}

/** The cassettes directly in one folder, as an edit sees and changes them. A damaged file is never changed. */
export class FolderDraft {
  /** The paths that this edit has changed. */
  readonly touched = new Set<string>();
  /** About how much this edit has added to each file. */
  private readonly growth = new Map<string, number>();
  private readonly checked = new Set<string>();

  constructor(
    readonly folder: string,
    private readonly reader: CassetteReader,
    readonly edited: Map<string, Edited>,
    private readonly label: (path: string) => string,
  ) {}

  /** The turns of all files that can be read. */
  turns(): Turn[] {
    const paths = new Set([...this.reader.source.list(this.folder), ...this.edited.keys()]);
    return [...paths].flatMap((path) => (this.isDamaged(path) ? [] : this.turnsOf(path)));
  }

  /** Throws if the file is damaged. */
  turnsOf(path: string): readonly Turn[] {
    return (this.edited.get(path) ?? this.onDisk(path))?.turns ?? [];
  }

  /** The turn with just this request, in the files that are named for its conversation. */
  find(request: StoredRequest): Turn | undefined {
    const hash = requestHash(request);
    const turns = this.partsFor(request).flatMap((path) => this.turnsOf(path));
    return turns.find((turn) => turn.hash === hash);
  }

  /** A turn that was read earlier, as it is now. Another process may have changed, moved or removed it. */
  current({ cassette, number, hash, request }: Turn): Turn | undefined {
    const same = this.turnsOf(cassette).filter((turn) => turn.hash === hash);
    return same.find((turn) => turn.number === number) ?? same[0] ?? this.find(request);
  }

  /**
   * Stores a turn in the file that is named for its conversation. If that has the request
   * already, it gets the takes that it lacks.
   */
  add(content: TurnContent): Turn {
    const known = this.find(content.request);
    if (known) {
      const takes = known.takes();
      const isNew = (take: Take): boolean => !takes.some((other) => isDeepStrictEqual(other, take));
      const note = known.stored.note ?? content.note;
      return this.replace(known, { note, takes: [...takes, ...content.takes.filter(isNew)] });
    }
    const path = this.placeFor(content.request);
    const turns = this.turnsOf(path);
    const request = sharingWith(content.request, turns.at(-1)?.request);
    const stored = this.packed({ ...content, request });
    this.growth.set(path, (this.growth.get(path) ?? 0) + JSON.stringify(stored.takes).length);
    return this.set(path, [...turns, stored]).at(-1) as Turn;
  }

  /** Changes a turn where it stands. Takes that it keeps under a new request are stale from then on. */
  replace(turn: Turn, change: Partial<TurnContent>): Turn {
    const old = this.writable(turn);
    const { request = old.request, takes } = change;
    const content = { ...old.stored, ...change, request };
    // A name tells which providers have cassettes before any file is read.
    if (
      request.provider !== (hintOf(old.cassette)?.provider ?? request.provider) &&
      request !== old.request
    ) {
      this.remove(old);
      return this.add({ ...content, takes: takes ?? old.takes() });
    }
    const kept = (take: PackedTake): PackedTake => ({ ...take, requestHash: take.requestHash ?? old.hash });
    const stored = takes
      ? this.packed({ ...content, takes })
      : storedWith(content, old.stored.takes.map(kept));
    const turns = this.turnsOf(old.cassette).map((other) => (other === old ? stored : other));
    return this.set(old.cassette, turns)[old.number - 1] as Turn;
  }

  /** The turns after it get new numbers, and a file goes with its last turn. */
  remove(turn: Turn): void {
    const old = this.writable(turn);
    this.set(old.cassette, this.turnsOf(old.cassette).toSpliced(old.number - 1, 1));
  }

  /** Removes turns as the files held them when the edit began. A file of an older format stays so, if it can. */
  removeAll(turns: readonly Turn[]): void {
    const leaving = new Set(turns.map(({ path }) => path));
    const paths = new Set(turns.map(({ cassette }) => cassette));
    for (const path of paths)
      this.set(
        path,
        this.turnsOf(path).filter((turn) => !leaving.has(turn.path)),
      );
    if (![...paths].some((path) => this.onDisk(path)?.isOutdated)) return;
    const needy = this.outdated().filter(({ earlier }) => earlier && paths.has(earlier.path));
    const chains = new Set(needy.map(firstOfChain));
    this.upgrade((cassette) => chains.has(firstOfChain(cassette)));
  }

  /** Gives a file of today's format other turns. With none, it is deleted. */
  rewrite(path: string, turns: readonly TurnContent[]): void {
    let earlier: StoredRequest | undefined;
    const packed = turns.map((content) => {
      earlier = sharingWith(content.request, earlier);
      return this.packed({ ...content, request: earlier });
    });
    this.set(path, packed);
  }

  remarksOf(path: string): Remarks {
    return this.edited.get(path) ?? this.onDisk(path) ?? {};
  }

  /** Changes what people have added at the top of a file. */
  remark(path: string, remarks: Remarks): void {
    this.set(path, this.turnsOf(path), remarks);
  }

  /** Rewrites files of older formats, all or those that `isWanted` picks, with one file for each conversation. */
  upgrade(isWanted: (cassette: Cassette) => boolean = () => true): void {
    const timeOf = ({ turns: [turn] }: Cassette): number => turn?.facts.times[0] ?? 0;
    const lengthOf = ({ turns: [turn] }: Cassette): number => turn?.conversation()?.messages.length ?? 0;
    const wanted = this.outdated()
      .filter(isWanted)
      .sort((one, other) => timeOf(one) - timeOf(other) || lengthOf(one) - lengthOf(other));
    // A file that its owner has named keeps that name.
    for (const { path, turns } of wanted)
      this.set(path, hintOf(path) ? [] : turns.map((turn) => this.packed(turn.content())));
    for (const { path, turns, $schema } of wanted) {
      for (const turn of hintOf(path) ? turns : []) {
        const { cassette } = this.add(turn.content());
        if ($schema) this.remark(cassette, { $schema });
      }
    }
  }

  private outdated(): Cassette[] {
    return this.reader.source.list(this.folder).flatMap((path) => {
      const cassette = this.edited.has(path) || this.isDamaged(path) ? undefined : this.onDisk(path);
      return cassette?.isOutdated ? cassette : [];
    });
  }

  /** A turn as it is now, in a file of today's format. */
  private writable(given: Turn): Turn {
    const turn = given.folder === this.folder ? this.current(given) : undefined;
    if (!turn) throw new TapeError(`${this.label(given.path)} has changed since it was read`);
    const own = this.edited.has(turn.cassette) ? undefined : this.onDisk(turn.cassette);
    if (!own?.isOutdated) return turn;
    // The files that need it go with it, and so do the other turns of its conversation.
    const name = hintOf(own.path) && cassetteName(turn.request, turn.operation);
    const isAlike = ({ path, turns }: Cassette): boolean =>
      Boolean(hintOf(path)) &&
      turns.some(({ request, operation }) => cassetteName(request, operation) === name);
    const chains = new Set(this.outdated().filter(isAlike).concat(own).map(firstOfChain));
    this.upgrade((cassette) => chains.has(firstOfChain(cassette)));
    return this.current(turn) as Turn;
  }

  private packed(content: TurnContent): StoredTurn {
    if (content.takes.length === 0) throw new TapeError("a turn needs a take");
    const hash = requestHash(content.request);
    return storedWith(
      content,
      content.takes.map((take) => packTake({ ...take, requestHash: take.requestHash ?? hash })),
    );
  }

  private set(path: string, given: readonly (Turn | StoredTurn)[], remarks?: Remarks): readonly Turn[] {
    const before = this.edited.has(path) ? this.edited.get(path)?.before : this.onDisk(path);
    const { $schema, note } = this.edited.get(path) ?? before ?? {};
    const turns = given.map((turn, index) => {
      if (turn instanceof Turn && turn.number === index + 1) return turn;
      return new Turn(path, index + 1, turn instanceof Turn ? turn.stored : turn, this.reader.profiles);
    });
    this.edited.set(path, { before, $schema, note, ...remarks, turns });
    this.touched.add(path);
    return turns;
  }

  /** The files that are named for a request's conversation, and then the name of a next one. */
  private partsFor(request: StoredRequest): string[] {
    const name = posix.join(this.folder, cassetteName(request, this.reader.profiles.operationOf(request)));
    const paths = [name];
    while (this.turnsOf(paths.at(-1) as string).length > 0) paths.push(partName(name, paths.length + 1));
    return paths;
  }

  private placeFor(request: StoredRequest): string {
    const paths = this.partsFor(request);
    const last = paths.at(-2);
    return last && this.hasRoom(last, request) ? last : (paths.at(-1) as string);
  }

  private hasRoom(path: string, request: StoredRequest): boolean {
    const { isOutdated = false, size: saved = 0 } = this.onDisk(path) ?? {};
    const size = saved + (this.growth.get(path) ?? 0);
    if (isOutdated) return false;
    return (
      size < FULL_FILE.bytes || size < FULL_FILE.bytes + FULL_FILE.requests * JSON.stringify(request).length
    );
  }

  private isDamaged(path: string): boolean {
    return !this.edited.has(path) && this.read(path) instanceof TapeError;
  }

  private read(path: string): Cassette | TapeError {
    this.reader.refresh(path, this.checked);
    return this.reader.tryRead(path);
  }

  private onDisk(path: string): Cassette | undefined {
    if (!this.reader.source.stampOf(path)) return undefined;
    const cassette = this.read(path);
    if (cassette instanceof TapeError) throw new TapeError(`${this.label(path)}: ${cassette.message}`);
    return cassette;
  }
}
