import type { Clock } from "../../core/clock.js";
import { plainReply, type Reply } from "../../core/reply.js";
import { sse } from "../../framing/sse.js";
import type { CannedReply } from "../../generator/canned-reply.js";
import type { Pace } from "../../generator/pace.js";
import { PROVISIONAL, readInput } from "../../protocols/continuous.js";
import type { Profile } from "../../providers/profile.js";
import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";
import { EndlessStream } from "./endless.js";

const MOST_UNREAD_CONTEXTS = 1000;

interface SessionStart {
  readonly profile: Profile;
  readonly request: JsonObject;
  readonly random: Random;
  readonly pace: Pace;
  readonly clock: Clock;
  /** Aborts when the client leaves, or a fault ends the stream. */
  readonly signal: AbortSignal;
  /** The first output. Generated output goes on after it. */
  readonly canned: CannedReply | undefined;
}

/** The open continuous sessions of one scope. */
export class ContinuousSessions {
  private readonly open = new Map<string, EndlessStream>();

  start({ profile, request, random, pace, clock, signal, canned }: SessionStart): Reply {
    const events = profile.continuous;
    if (!events) throw new Refusal(404, `${profile.name} has no continuous generation.`);
    const input = readInput(request);
    let id: string;
    do id = `sess_${random.id()}`;
    while (this.open.has(id));

    const stream = new EndlessStream({ id, events, random, pace, clock, input, canned });
    this.open.set(id, stream);
    const free = (): void => {
      // A stopped session's id may have gone to a new one by the time its client leaves.
      if (this.open.get(id) === stream) this.stop(id);
    };
    if (signal.aborted) free();
    else signal.addEventListener("abort", free, { once: true });
    return {
      status: 200,
      headers: { "content-type": sse.contentType, "cache-control": "no-cache", ...PROVISIONAL },
      headAt: 0,
      body: stream.noticeChain(),
      framing: sse,
      isLive: true,
    };
  }

  addContext(id: string, request: JsonObject, canned: CannedReply | undefined): Reply {
    const stream = this.find(id);
    const input = readInput(request);
    if (stream.notices.length >= MOST_UNREAD_CONTEXTS) {
      const message = `The session's stream is ${MOST_UNREAD_CONTEXTS} contexts behind. Read it before adding more.`;
      throw new Refusal(429, message, { headers: PROVISIONAL });
    }
    stream.addContext(input, canned);
    return plainReply(200, JSON.stringify({ id, status: "accepted" }), PROVISIONAL);
  }

  stop(id: string): Reply {
    const usage = this.find(id).stop();
    this.open.delete(id);
    return plainReply(200, JSON.stringify({ id, status: "stopped", usage }), PROVISIONAL);
  }

  close(): void {
    for (const id of this.open.keys()) this.stop(id);
  }

  private find(id: string): EndlessStream {
    const stream = this.open.get(id);
    if (stream) return stream;
    throw new Refusal(404, `No open session has the id '${id}'. It never began, or it has ended.`, {
      code: "session_not_found",
      headers: PROVISIONAL,
    });
  }
}
