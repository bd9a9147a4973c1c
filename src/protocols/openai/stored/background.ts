import { bytesOf, type Frame } from "../../../core/frame.js";
import { type FrameChain, plainReply, type Reply } from "../../../core/reply.js";
import type { JsonObject } from "../../../support/json.js";
import { stringifyExact } from "../../../support/json-text.js";
import { parseObject } from "../../common/lenient.js";
import { Job } from "../../common/stored/job.js";
import type { Remembered, Storage } from "../../state.js";
import { inProgress } from "../responses/body.js";
import type { StoredResponse } from "./stored-response.js";

export function unfinished({ body }: StoredResponse, status: string): JsonObject {
  return { ...inProgress(body), status };
}

/** A frame at a time, so that the stream stops when its response is cancelled. */
function chainOf(frames: readonly Frame[], job: Job, index = 0): FrameChain {
  const frame = job.isCancelled ? undefined : frames[index];
  if (frame) return { frames: [frame], next: () => chainOf(frames, job, index + 1) };
  job.poll();
  return { frames: [], ending: "finish" };
}

/** Starts the job. A plain request is answered at once, and a stream can be resumed. */
export function runInBackground(response: StoredResponse, storage: Storage): Remembered {
  const { reply } = response.kept;
  const frames = response.kept.frames();
  const job = new Job(storage, frames.at(-1)?.at ?? 0);
  response.job = job;
  if (reply.framing) return { reply: { ...reply, body: chainOf(frames, job) }, isResumable: true };
  return { reply: plainReply(200, stringifyExact(unfinished(response, "queued")), reply.headers) };
}

/** The events after a sequence number. Those whose time has passed go at once. */
export function resume({ kept }: StoredResponse, job: Job, startingAfter: number): Reply {
  const { reply } = kept;
  const { elapsedMs } = job;
  const isLater = (frame: Frame): boolean =>
    Number(parseObject(reply.framing?.decode(bytesOf(frame))[0]?.data ?? "")?.sequence_number) >
    startingAfter;
  const all = kept.frames();
  const first = all.findIndex(isLater);
  const frames =
    first === -1
      ? []
      : all.slice(first).map((frame) => ({ ...frame, at: Math.max(0, frame.at - elapsedMs) }));
  return { ...reply, body: chainOf(frames, job) };
}
