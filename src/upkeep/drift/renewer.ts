import { isDeepStrictEqual } from "node:util";
import { readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import type { CassetteWriter } from "../../cassettes/writer.js";
import { breachesOf } from "../check/contract.js";
import type { LaterTurns } from "../later-turns.js";
import { comparableTakes, type Probe } from "./prober.js";

const RECORD_AGAIN = "Run its test under record --overwrite";

/** Stores a changed answer, unless that would lose a take or break a later turn. */
export class Renewer {
  constructor(
    private readonly writer: CassetteWriter,
    private readonly laterTurns: LaterTurns,
    private readonly label: (path: string) => string,
  ) {}

  /** Resolves to the reason, if the file is left as it is. */
  async replace(probe: Probe, outdated: Take, live: Take): Promise<string | undefined> {
    const {
      turn,
      cassette: { takes },
    } = probe;
    const objection = this.objectionTo(probe, outdated, live);
    if (objection) return objection;
    const isWritten = await this.writer.edit(turn.folder, (draft) => {
      const current = draft.current(turn);
      if (!current || !isDeepStrictEqual(current.takes(), takes)) return undefined;
      return draft.replace(current, { takes: takes.with(takes.indexOf(outdated), live) });
    });
    return isWritten ? undefined : "the file changed in the meantime";
  }

  private objectionTo({ turn, cassette, profile }: Probe, outdated: Take, live: Take): string | undefined {
    const { operation } = cassette;
    const { answer } = readTake(operation, live);
    const isNoAnswer = live.status >= 300 || answer.choices.length === 0 || answer.error !== undefined;
    if ((isNoAnswer && outdated.status < 300) || breachesOf(operation, live, profile).length > 0)
      return "the new take is an error, or is not a whole answer";
    const { length } = comparableTakes(cassette).filter(({ status }) => status === outdated.status);
    if (length > 1) return `one new answer cannot replace its ${length} takes. ${RECORD_AGAIN}`;
    const [later] = this.laterTurns.after(turn.path, cassette);
    return later && `${this.label(later)} carries on from its answer, and would miss. ${RECORD_AGAIN}`;
  }
}
