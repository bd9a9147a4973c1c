import { listFolder } from "../cassettes/folder.js";
import { firstPlayed } from "../cassettes/overview.js";
import { hashOf } from "../cassettes/request.js";
import type { Take } from "../cassettes/schema.js";
import { redactedSession } from "../cassettes/socket.js";
import type { CassetteStore } from "../cassettes/store.js";
import type { Redactor } from "../redaction/redactor.js";
import { Refusal, TapeError } from "../support/errors.js";
import type { ListedCassette } from "./cassette-list.js";
import { positionOf } from "./conversation/links.js";
import { speechIn } from "./media-view.js";
import { readRequest } from "./reading-thread.js";
import { readRecorded, takeView } from "./recorded-attempt.js";
import { rowOf } from "./rows.js";
import { socketFrames } from "./socket-view.js";
import type { CassetteDetail, FrameView } from "./views.js";

/** What a take holds beside its body: the places where replay waits, and a socket's messages. */
function otherFrames({ frames, socket }: Take, redactor: Redactor): FrameView[] {
  const holds = frames.flatMap(([at, content]): FrameView | [] => {
    if (typeof content === "string" || !("waitFor" in content)) return [];
    const { method, path } = content.waitFor;
    return { at, kind: "hold", tokens: 0, text: redactor.text(`Replay waits here for ${method} ${path}`) };
  });
  return [...holds, ...(socket ? socketFrames(redactedSession(socket, redactor)) : [])];
}

/** Says why an id is not in the list: its file is damaged, or gone. */
export function refuseUnlisted(store: CassetteStore | undefined, id: string): never {
  const path = store && listFolder(store.root).files.find((other) => hashOf(other) === id);
  const problem = path && store.problems().find((text) => text.startsWith(`${store.label(path)}: `));
  if (problem) throw new TapeError(problem);
  throw new Refusal(404, "There is no such cassette in the folder.");
}

/** `takeNumber` counts from 1. Left out, it is the take that plays first. */
export async function cassetteDetail(
  { path, link, row }: ListedCassette,
  store: CassetteStore,
  baseRedactor: Redactor,
  { take: takeNumber, base }: { readonly take?: number; readonly base: string },
): Promise<CassetteDetail> {
  const turn = store.turnAt(path) ?? refuseUnlisted(store, row.id);
  const cassette = turn.content();
  const { request, operation, takes, note } = cassette;
  const take = takeNumber === undefined ? firstPlayed(cassette) : takes[takeNumber - 1];
  if (!take) throw new Refusal(404, `There is no such take: the cassette has ${takes.length}.`);
  const redactor = baseRedactor.forRequest(request, {}, operation);
  const { frames = [], headers, answer, firstOutputMs } = await readRecorded(cassette, take, redactor);
  const sender = {
    base,
    headers: redactor.headers(request.headers ?? {}),
    key: { header: operation.style.keyHeader },
    notes: takes.length > 1 ? ["Takes play in order, so the command may get another than this one."] : [],
  };
  const others = otherFrames(take, redactor);
  const view = takeView(row.id, turn, takes, take, redactor);
  return {
    row: { ...row, ...rowOf(link.digest, view, positionOf(link)) },
    take: takes.indexOf(take) + 1,
    request: await readRequest(request, operation, redactor, sender),
    response: {
      ...{ headers, firstOutputMs },
      answer: take.socket ? view.answer : answer,
      speech: speechIn(others),
      frames: [...others, ...frames].sort((one, other) => one.at - other.at),
      headersMs: take.headersAt,
      strikes: [],
    },
    note: note && redactor.text(note),
    recordedAt: take.recordedAt,
  };
}
