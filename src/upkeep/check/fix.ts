import { posix } from "node:path";
import { hintOf } from "../../cassettes/names.js";
import { requestKey } from "../../cassettes/request.js";
import { CASSETTE_VERSION, type Cassette, type StoredFrame } from "../../cassettes/schema.js";
import { CassetteWriter } from "../../cassettes/writer.js";
import type { Resolved } from "../../providers/registry.js";
import type { Redactor } from "../../redaction/redactor.js";
import { type Secret, summaryOf } from "../../redaction/secrets.js";
import { withoutSecrets } from "./secrets.js";

export interface Fixed {
  /** A new one, if the name was made from the request. */
  readonly path: string;
  /** What was taken out, by kind. */
  readonly redacted: string;
}

/** Redacts the cassettes of a folder in place. Every cassette is surveyed before any is fixed. */
export class Fixer {
  private readonly writer: CassetteWriter;
  private readonly secrets: Secret[] = [];
  /** The key of each fixed request, under its old one. */
  private readonly newKeys = new Map<string, string>();
  private wiser: Redactor | undefined;

  constructor(
    root: string,
    private readonly redactor: Redactor,
  ) {
    this.writer = new CassetteWriter(root);
  }

  /** A password that one file names may stand bare in another. */
  survey(cassette: Resolved<Cassette>): void {
    for (const secret of withoutSecrets(cassette, this.redactor).secrets) this.secrets.push(secret);
  }

  /** `undefined` if the file holds no secret. */
  async fix(path: string, original: Resolved<Cassette>): Promise<Fixed | undefined> {
    this.wiser ??= this.redactor.knowing(this.secrets);
    const { cassette, secrets, places } = withoutSecrets(original, this.wiser);
    if (places.length === 0) return undefined;
    const fixed: Cassette = { ...cassette, version: CASSETTE_VERSION };
    const [oldKey, newKey] = [requestKey(original.request), requestKey(fixed.request)];
    this.newKeys.set(oldKey, newKey);
    const redacted = summaryOf(secrets);
    // A name that we made holds words of the prompt, and the hash of the whole request.
    if (oldKey === newKey || !hintOf(path)) {
      await this.writer.update(path, () => fixed);
      return { path, redacted };
    }
    const newPath = await this.writer.updateFor(
      fixed.request,
      original.operation,
      posix.dirname(path),
      (other) => (other ? { ...other, takes: [...other.takes, ...fixed.takes] } : fixed),
    );
    if (newPath !== path) await this.writer.remove([path]);
    return { path: newPath, redacted };
  }

  /** A held stream names the request that it waits for by its key and its path, which a fix may have changed. */
  async followHolds(path: string, cassette: Cassette): Promise<void> {
    let isChanged = false;
    const follow = (frame: StoredFrame): StoredFrame => {
      const [at, content] = frame;
      if (typeof content === "string" || !("waitFor" in content)) return frame;
      const { key = "", path: awaited } = content.waitFor;
      if ((this.newKeys.get(key) ?? key) === key) return frame;
      isChanged = true;
      const cause = {
        ...content.waitFor,
        key: this.newKeys.get(key),
        path: this.wiser?.text(awaited) ?? awaited,
      };
      return [at, { waitFor: cause }];
    };
    const takes = cassette.takes.map((take) => ({ ...take, frames: take.frames.map(follow) }));
    if (isChanged) await this.writer.update(path, () => ({ ...cassette, takes }));
  }
}
