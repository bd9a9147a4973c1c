import type { Turn } from "../../cassettes/turn.js";
import { withoutSecrets } from "../../cassettes/without-secrets.js";
import type { Matcher } from "../../matching/matcher.js";
import type { Profile } from "../../providers/profile.js";
import type { Redactor } from "../../redaction/redactor.js";
import { summaryOf } from "../../redaction/secrets.js";
import { breachesOf } from "./contract.js";

export interface Finding {
  readonly file: string;
  readonly kind: "damaged" | "secret" | "duplicate" | "contract";
  readonly message: string;
}

/** Judges cassettes one at a time. It keeps only a hash of each, to know a second file for one request. */
export class Checker {
  private readonly firstFiles = new Map<string, string>();

  constructor(
    private readonly redactor: Redactor,
    private readonly matcher: Matcher,
    private readonly profiles: ReadonlyMap<string, Profile>,
  ) {}

  findings(file: string, turn: Turn): Finding[] {
    const cassette = turn.content();
    const { request, operation, takes } = cassette;
    const { places, secrets } = withoutSecrets(cassette, this.redactor);
    const findings = places.map((place): Finding => {
      return {
        file,
        kind: "secret",
        message: `text to redact is in ${place} (the file holds ${summaryOf(secrets)})`,
      };
    });

    const identity = `${this.matcher.shapeOf(request, operation).identity} ${turn.folder}`;
    const first = this.firstFiles.get(identity);
    if (first) findings.push({ file, kind: "duplicate", message: `the same request as ${first}` });
    else this.firstFiles.set(identity, file);

    takes.forEach((take, index) => {
      for (const breach of breachesOf(operation, take, this.profiles.get(request.provider)))
        findings.push({ file, kind: "contract", message: `takes[${index}]: ${breach}` });
    });
    return findings;
  }
}
