import type { Reply } from "../../core/reply.js";
import type { CannedReply } from "../../generator/canned-reply.js";
import type { Pace } from "../../generator/pace.js";
import type { Storage } from "../../protocols/state.js";
import { Random } from "../../support/random.js";
import type { Call } from "../call.js";
import type { Opened, Playing, Source, SourceScope } from "../source.js";
import { type HttpReply, httpReplyTo } from "./http-reply.js";

export type RuleAnswer = () => CannedReply | HttpReply | Promise<CannedReply | HttpReply>;

/** What the emulator needs to know of a scope. */
export interface Emulation {
  readonly seed: number;
  readonly pace: Pace;
  readonly scope: SourceScope;
  readonly storage: Storage;
  /** A rule's reply. It is asked for only once the request is admitted. */
  readonly canned: RuleAnswer | undefined;
}

type Make = (canned: CannedReply | undefined, playing: Playing) => Opened | Promise<Opened>;

export const opened = (reply: Reply): Opened => ({ reply });

/** The same request and seed give the same draws. */
export function randomFor({ shape }: Call, { seed }: Emulation): Random {
  return new Random([seed, shape.fingerprint]);
}

/** A source that `make` opens, unless its rule gives a whole HTTP response. */
export function sourceOf(
  call: Call,
  { canned }: Emulation,
  traits: Pick<Source, "isStream" | "isLive">,
  make: Make,
): Source {
  return {
    name: canned ? "rule" : "generated",
    ...traits,
    open(playing): Opened | Promise<Opened> {
      const answer = (given: CannedReply | HttpReply | undefined): Opened | Promise<Opened> =>
        given && "http" in given ? opened(httpReplyTo(call, given)) : make(given, playing);
      const given = canned?.();
      return given instanceof Promise ? given.then(answer) : answer(given);
    },
  };
}
