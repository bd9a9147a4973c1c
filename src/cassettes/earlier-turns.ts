import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { TapeError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { inSlices } from "../core/slices.js";
import { mentionedIn } from "../surroundings/surroundings.js";
import { conversationIn } from "./conversation.js";
import { CassetteReader, cassettesIn } from "./reader.js";
import type { Cassette, CassetteFile } from "./schema.js";
import { hashOfShared, sharedPlaces, splitBody } from "./sharing.js";

/** Knows, for a writer, which files of a folder continue which. Other processes may change them meanwhile. */
export class EarlierTurns {
  private readonly reader = new CassetteReader();

  read(path: string): Cassette {
    this.reader.refresh(path);
    return this.reader.read(path);
  }

  /** The files that continue one of these, and are not among them. Earlier turns come first. */
  async continuing(paths: ReadonlySet<string>): Promise<string[]> {
    const found: string[] = [];
    const checked = new Set<string>();
    const neighbours = [...new Set([...paths].map(dirname))].filter(existsSync).flatMap(cassettesIn);
    await inSlices(neighbours, (path) => {
      this.reader.refresh(path, checked);
      const head = this.reader.tryHead(path);
      if (!(head instanceof TapeError) && paths.has(head.earlier ?? "") && !paths.has(path)) found.push(path);
    });
    return found.sort((one, other) => this.lengthOf(one) - this.lengthOf(other));
  }

  /** A cassette as its file is to hold it: with only what it adds, if an earlier turn lies beside it. */
  async toFile(path: string, cassette: Cassette, leaving?: ReadonlySet<string>): Promise<CassetteFile> {
    const { $schema, version, note, request, takes } = cassette;
    const mentioned = cassette.recordedIn && mentionedIn(request, cassette.recordedIn);
    const recordedIn = Object.keys(mentioned ?? {}).length > 0 ? mentioned : undefined;
    const file = { $schema, version, note, recordedIn, continues: undefined, request, takes };
    const earlier = await this.closestTo(path, request.body, leaving);
    this.reader.forget(path);
    if (!earlier) return file;
    this.reader.refresh(earlier);
    const body = this.bodyOf(earlier) as JsonObject;
    const split = splitBody(request.body as JsonObject, body);
    if (!split) return file;
    const continues = {
      file: basename(earlier),
      hash: hashOfShared(split.shares, body),
      shares: split.shares,
    };
    // An empty `recordedIn` spares each turn a search through all of its history.
    return { ...file, recordedIn: mentioned, continues, request: { ...request, body: split.own } };
  }

  private async closestTo(
    path: string,
    body: unknown,
    leaving?: ReadonlySet<string>,
  ): Promise<string | undefined> {
    const length = conversationIn(body)?.items.length ?? 0;
    if (length < 2) return undefined;
    const shorter: { path: string; length: number }[] = [];
    await inSlices(cassettesIn(dirname(path)), (other) => {
      if (other === path || leaving?.has(other)) return;
      if (this.lengthOf(other) < length) shorter.push({ path: other, length: this.lengthOf(other) });
    });
    let best: { path: string; shared: number } | undefined;
    await inSlices(
      shorter.sort((one, other) => other.length - one.length),
      (other) => {
        if (other.length <= (best?.shared ?? 0)) return;
        const shared = sharedPlaces(body, this.bodyOf(other.path)).length;
        if (shared > (best?.shared ?? 0)) best = { path: other.path, shared };
      },
    );
    return best?.path;
  }

  private bodyOf(path: string): unknown {
    const head = this.reader.tryHead(path);
    return head instanceof TapeError ? undefined : head.request.body;
  }

  private lengthOf(path: string): number {
    return conversationIn(this.bodyOf(path))?.items.length ?? 0;
  }
}
