import { Fixer } from "../../cassettes/fixer.js";
import { folderSource } from "../../cassettes/source.js";
import type { CassetteStore } from "../../cassettes/store.js";
import { folderOf } from "../../cassettes/turn.js";
import { KnownValues } from "../../redaction/known-values.js";
import type { Redactor } from "../../redaction/redactor.js";
import type { Secret } from "../../redaction/secrets.js";
import { looksSecret } from "../../redaction/values.js";

export interface LateSecretsOptions {
  readonly store: CassetteStore;
  readonly notify: (message: string) => void;
  readonly onUse: (path: string) => void;
}

/** A value may stand bare in one request, and be named as a password in a later one. It then leaves the earlier files. */
export class LateSecrets {
  private readonly secrets: Secret[] = [];
  private readonly values = new Set<string>();
  /** The cassettes of this run, each with how many of the secrets it has been searched for. */
  private readonly searched = new Map<string, number>();

  constructor(private readonly options: LateSecretsOptions) {}

  get count(): number {
    return this.secrets.length;
  }

  /** Notes a cassette that was played, or was written when `count` secrets were known. */
  watch(path: string, count = 0): void {
    this.searched.set(path, Math.min(count, this.searched.get(path) ?? count));
  }

  isWatched(path: string): boolean {
    return this.searched.has(path);
  }

  learn(secrets: readonly Secret[]): void {
    for (const secret of secrets) {
      const { value, kind, isDoubtful } = secret;
      if (isDoubtful || this.values.has(value) || /pattern|account name/.test(kind) || !looksSecret(value))
        continue;
      this.values.add(value);
      this.secrets.push(secret);
    }
  }

  /** Rewrites, and perhaps renames, the files that hold a secret which was not known when they were written. */
  async remove(redactor: Redactor): Promise<void> {
    const source = folderSource(this.options.store.root);
    const since = new Map<number, KnownValues>();
    const holders: string[] = [];
    for (const [path, count] of this.searched) {
      if (count === this.count) continue;
      this.searched.set(path, this.count);
      if (!since.has(count)) since.set(count, new KnownValues(this.secrets.slice(count)));
      if (source.stampOf(path) && since.get(count)?.find(source.read(path).text).length) holders.push(path);
    }
    for (const path of holders) await this.fix(path, redactor);
  }

  private async fix(path: string, redactor: Redactor): Promise<void> {
    const { store, notify, onUse } = this.options;
    const fixed = await store.writer.edit(folderOf(path), (draft) => {
      const [first] = draft.turnsOf(path);
      // This brings a file of an older format to today's, in which it may have another name.
      const current = first && draft.replace(first, {}).cassette;
      const result = current ? new Fixer(redactor).fixFile(current, draft) : undefined;
      return result && { ...result, turns: draft.turnsOf(result.path) };
    });
    if (!fixed) return;
    this.watch(fixed.path, this.count);
    for (const turn of fixed.turns) onUse(turn.path);
    notify(
      `redacted ${fixed.redacted} in ${store.label(fixed.path)}, since a later request showed it to be secret`,
    );
  }
}
