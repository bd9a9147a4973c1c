import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { firstPlayed } from "../cassettes/overview.js";
import { hashOf } from "../cassettes/request.js";
import type { CassetteStore } from "../cassettes/store.js";
import type { Turn } from "../cassettes/turn.js";
import type { Redactor } from "../redaction/redactor.js";
import { inSlices } from "../support/slices.js";
import type { Digest, Digester } from "./conversation/digest.js";
import { type Link, linkAll, positionOf } from "./conversation/links.js";
import { attemptsIn, takeView } from "./recorded-attempt.js";
import { rowOf } from "./rows.js";
import type { AttemptView, CassetteLink, CassetteList, CassetteRow } from "./views.js";

/** What is known of one file. */
interface Known {
  readonly path: string;
  readonly digest: Digest;
  /** The take that plays first, with the marks of all. */
  readonly shown: AttemptView;
  readonly facts: CassetteLink & Pick<CassetteRow, "statuses">;
}

export interface ListedCassette {
  readonly path: string;
  readonly link: Link;
  readonly row: CassetteRow;
}

interface Listing {
  readonly listed: ListedCassette[];
  readonly problems: string[];
}

/** A cassette is asked for by an id, so no caller can name a path, and a file's name can be redacted. */
export function linkTo(path: string, redactor: Redactor): CassetteLink {
  return { id: hashOf(path), file: redactor.text(path) };
}

/** The cassette folder, as the inspector shows it. A file may have been edited by hand, so all is redacted anew. */
export class CassetteLister {
  private readonly run = randomUUID();
  private readonly known = new WeakMap<Turn, Known>();
  private last: { readonly cursor: string; readonly listing: Promise<Listing> } | undefined;

  constructor(
    private readonly store: CassetteStore | undefined,
    private readonly redactor: Redactor,
    private readonly digester: Digester,
  ) {}

  get cursor(): string {
    return `${this.run}.${this.store?.revision()}`;
  }

  async list(): Promise<CassetteList> {
    const { store, redactor, cursor } = this;
    const { listed, problems } = await this.listing();
    return {
      cursor,
      folder: store && redactor.text(store.label()),
      rows: listed.map(({ row }) => row),
      problems: problems.map((problem) => redactor.text(problem)),
    };
  }

  listing(): Promise<Listing> {
    const { cursor } = this;
    if (this.last?.cursor !== cursor) this.last = { cursor, listing: this.readAll() };
    return this.last.listing;
  }

  private async readAll(): Promise<Listing> {
    const { store } = this;
    if (!store) return { listed: [], problems: [] };
    const files: Known[] = [];
    await inSlices(await store.turns(), (file) => void files.push(this.known.get(file) ?? this.read(file)));
    const problems = store.problems();
    const links = await linkAll(
      files.map(({ digest }) => digest),
      false,
    );
    const listed: ListedCassette[] = [];
    await inSlices(files.entries(), ([index, { path, digest, shown, facts }]) => {
      const link = links[index] as Link;
      listed.push({ path, link, row: { ...rowOf(digest, shown, positionOf(link)), ...facts } });
    });
    return { listed, problems };
  }

  private read(file: Turn): Known {
    const { path } = file;
    const cassette = file.content();
    const redactor = this.redactor.forRequest(cassette.request, {}, file.operation);
    const facts = { ...linkTo(path, redactor), statuses: cassette.takes.map(({ status }) => status) };
    const digest = this.digester.digest(facts.id, posix.dirname(path), cassette, redactor);
    const views = cassette.takes.map((take) => takeView(facts.id, file, cassette.takes, take, redactor));
    digest.takes = views;
    const played = views.slice(cassette.takes.indexOf(firstPlayed(cassette)));
    digest.attempts = attemptsIn(played, file, redactor);
    const shown = { ...(played[0] as AttemptView), marks: [...new Set(views.flatMap(({ marks }) => marks))] };
    const known = { path, digest, shown, facts };
    this.known.set(file, known);
    return known;
  }
}
