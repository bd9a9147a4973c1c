import { resolveOperation } from "../protocols/operation.js";
import type { Redactor } from "../redaction/redactor.js";
import { type Secret, summaryOf } from "../redaction/secrets.js";
import type { FolderDraft } from "./draft.js";
import { cassetteName, hintOf } from "./names.js";
import { requestKey } from "./request.js";
import type { StoredFrame, Take } from "./schema.js";
import type { Turn } from "./turn.js";
import { leaksIn, withoutSecrets } from "./without-secrets.js";

export interface Fixed {
  /** A new one, if the name was made from words that were redacted. */
  readonly path: string;
  /** What was taken out, by kind. */
  readonly redacted: string;
}

/** Redacts cassettes in place, and brings them to today's format. Every cassette is surveyed before any is fixed. */
export class Fixer {
  private readonly secrets: Secret[] = [];
  /** The key of each fixed request, under its old one. */
  private readonly newKeys = new Map<string, string>();
  private wiser: Redactor | undefined;

  constructor(private readonly redactor: Redactor) {}

  /** A password that one file names may stand bare in another. */
  survey(turns: readonly Turn[]): void {
    for (const secret of leaksIn(turns, this.redactor).flatMap(({ secrets }) => secrets))
      this.secrets.push(secret);
  }

  fix(draft: FolderDraft): Fixed[] {
    draft.upgrade();
    const paths = new Set(draft.turns().map(({ cassette }) => cassette));
    return [...paths].flatMap((path) => this.fixFile(path, draft) ?? []);
  }

  /** A held stream names the request that it waits for by its key and its path, which a fix may have changed. */
  followHolds(draft: FolderDraft): void {
    for (const turn of draft.turns()) {
      let isChanged = false;
      const follow = (frame: StoredFrame): StoredFrame => {
        const [at, content] = frame;
        if (typeof content === "string" || !("waitFor" in content)) return frame;
        const { key = "", path, method } = content.waitFor;
        if ((this.newKeys.get(key) ?? key) === key) return frame;
        isChanged = true;
        return [
          at,
          { waitFor: { method, path: this.wiser?.text(path) ?? path, key: this.newKeys.get(key) } },
        ];
      };
      const takes = turn.takes().map((take) => ({ ...take, frames: take.frames.map(follow) }));
      if (isChanged) draft.replace(turn, { takes });
    }
  }

  /** `undefined` if the file holds no secret. */
  fixFile(path: string, draft: FolderDraft): Fixed | undefined {
    this.wiser ??= this.redactor.knowing(this.secrets);
    const turns = draft.turnsOf(path);
    const { wiser } = this;
    const { $schema, note: written } = draft.remarksOf(path);
    const note = written && wiser.text(written);
    if (note === written && leaksIn(turns, wiser).every(({ places }) => places.length === 0))
      return undefined;
    const cleaned = turns.map((turn) => withoutSecrets(turn, wiser));
    const contents = cleaned.map(({ turn, content: cassette }) => {
      this.newKeys.set(turn.key(), requestKey(cassette.request));
      // Redacting a request does not make it another one.
      const renewed = (take: Take): Take => (turn.isStale(take) ? take : { ...take, requestHash: undefined });
      return { ...cassette, takes: cassette.takes.map(renewed) };
    });
    // A name that we made holds words of the prompt.
    const nameOf = ({ request }: Pick<Turn, "request">): string =>
      cassetteName(request, resolveOperation(request, (turns[0] as Turn).operation.routing));
    const isRenamed =
      hintOf(path) && nameOf(turns[0] as Turn) !== nameOf(contents[0] as Pick<Turn, "request">);
    draft.rewrite(path, isRenamed ? [] : contents);
    const [moved] = isRenamed ? contents.map((content) => draft.add(content)) : [];
    if ($schema || note) draft.remark(moved?.cassette ?? path, { $schema, note });
    return {
      path: moved?.cassette ?? path,
      redacted: summaryOf(cleaned.flatMap(({ secrets }) => secrets)) || "its note",
    };
  }
}
