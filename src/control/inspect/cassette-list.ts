import { randomUUID } from "node:crypto";
import { firstPlayed, readTake } from "../../cassettes/overview.js";
import { hashOf } from "../../cassettes/request.js";
import type { Cassette, Take } from "../../cassettes/schema.js";
import type { CassetteStore, Summary } from "../../cassettes/store.js";
import { frameBytes } from "../../cassettes/take.js";
import { Refusal, TapeError } from "../../core/errors.js";
import { inSlices } from "../../core/slices.js";
import type { Redactor } from "../../redaction/redactor.js";
import { readResponse } from "./reading-thread.js";
import { requestView } from "./request-view.js";
import { headingOf, tokensPerSecond } from "./rows.js";
import type { CassetteDetail, CassetteLink, CassetteList, CassetteRow, FrameView } from "./views.js";

/** A cassette is asked for by an id, so no caller can name a path, and a file's name can be redacted. */
export function linkTo(path: string, redactor: Redactor): CassetteLink {
  return { id: hashOf(path), file: redactor.text(path) };
}

function marksOf({ synthetic, timing, ending }: Take): string[] {
  return [
    ...(synthetic ? ["synthetic"] : []),
    ...(timing ? [timing] : []),
    ...(ending === "finish" ? [] : [ending]),
  ];
}

function rowOf(path: string, { request, takes }: Cassette, take: Take, redactor: Redactor): CassetteRow {
  const { events, tokens, firstTokenMs, totalMs } = readTake(request, take).timings;
  return {
    ...linkTo(path, redactor),
    ...headingOf(request, redactor),
    ...{
      status: take.status,
      takes: takes.length,
      marks: marksOf(take),
      events,
      tokens,
      firstTokenMs,
      totalMs,
    },
    tokensPerSecond: tokensPerSecond(tokens, firstTokenMs, totalMs),
  };
}

function holdsOf({ frames }: Take, redactor: Redactor): FrameView[] {
  return frames.flatMap(([at, content]) => {
    if (typeof content === "string" || !("waitFor" in content)) return [];
    const { method, path } = content.waitFor;
    return { at, kind: "hold", tokens: 0, text: redactor.text(`Replay waits here for ${method} ${path}`) };
  });
}

/** The cassette folder, as the inspector shows it. A file may have been edited by hand, so all is redacted anew. */
export class CassetteLister {
  private readonly run = randomUUID();
  private readonly rows = new WeakMap<Summary, CassetteRow>();

  constructor(
    private readonly store: CassetteStore | undefined,
    private readonly redactor: Redactor,
  ) {}

  get cursor(): string {
    return `${this.run}.${this.store?.revision()}`;
  }

  async list(): Promise<CassetteList> {
    const { store, redactor, cursor } = this;
    if (!store) return { cursor, rows: [], problems: [] };
    const problems = await store.problems();
    const rows: CassetteRow[] = [];
    await inSlices(await store.summaries(), (file) => {
      try {
        rows.push(this.rows.get(file) ?? this.read(store, file));
      } catch (error) {
        // It was removed or damaged since the store read it.
        if (!(error instanceof TapeError)) throw error;
        problems.push(error.message);
      }
    });
    return {
      cursor,
      folder: redactor.text(store.label()),
      rows,
      problems: problems.map((problem) => redactor.text(problem)),
    };
  }

  /** `takeNumber` counts from 1. Left out, it is the take that plays first. */
  async detail(id: string, takeNumber: number | undefined, base: string): Promise<CassetteDetail> {
    const files = (await this.store?.summaries()) ?? [];
    const file = files.find((other) => (this.rows.get(other)?.id ?? hashOf(other.path)) === id);
    if (!file || !this.store) throw new Refusal(404, "There is no such cassette.");
    const cassette = this.store.load(file.path);
    const { request, takes, note } = cassette;
    const take = takeNumber === undefined ? firstPlayed(cassette) : takes[takeNumber - 1];
    if (!take) throw new Refusal(404, `There is no such take: the cassette has ${takes.length}.`);
    const redactor = this.redactor.forRequest(request, {});
    const pieces = take.frames.map((frame) => ({ at: frame[0], bytes: frameBytes(frame) }));
    const { frames = [], ...response } = await readResponse(
      request,
      { status: take.status, headers: take.headers, pieces, isWhole: take.ending === "finish" },
      redactor,
    );
    return {
      row: rowOf(file.path, cassette, take, redactor),
      take: takes.indexOf(take) + 1,
      request: requestView(request, {}, redactor, base),
      response: {
        ...response,
        frames: [...holdsOf(take, redactor), ...frames].sort((one, other) => one.at - other.at),
        headersMs: take.headersAt,
        strikes: [],
      },
      note: note && redactor.text(note),
      recordedAt: take.recordedAt,
    };
  }

  private read(store: CassetteStore, file: Summary): CassetteRow {
    const cassette = store.load(file.path);
    const row = rowOf(
      file.path,
      cassette,
      firstPlayed(cassette),
      this.redactor.forRequest(cassette.request, {}),
    );
    row.marks = [...new Set(cassette.takes.flatMap(marksOf))];
    this.rows.set(file, row);
    return row;
  }
}
