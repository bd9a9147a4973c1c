import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../figures.js";
import { Field } from "./fields.js";
import { FormDialog } from "./form-dialog.js";
import { type Schema, textsOf } from "./schema.js";

type RateLimit = Partial<Record<"requests" | "tokens" | "concurrent" | "windowMs", number>>;

export interface Limits {
  /** If it is set, even to `null`, it takes the place of the providers' own. */
  readonly rateLimit?: RateLimit | null;
  readonly providers?: Record<string, { readonly rateLimit: RateLimit | null }>;
}

interface Props {
  readonly limits: Limits;
  readonly schema: Schema;
  readonly onApply: (change: Limits) => Promise<void>;
  /** Undoes this scope's limit for every provider. */
  readonly onRestore: () => Promise<void>;
  readonly onClose: () => void;
}

function describeLimit({ requests, tokens, concurrent, windowMs = 60_000 }: RateLimit): string {
  const window = duration(windowMs);
  const parts = [
    requests !== undefined && `${requests} req / ${window}`,
    tokens !== undefined && `${tokens} tok / ${window}`,
    concurrent !== undefined && `${concurrent} at once`,
  ];
  return parts.filter(Boolean).join(", ") || "none";
}

/** The limits that hold, by provider. "" is every provider. */
function inForce({ rateLimit, providers = {} }: Limits): Map<string, RateLimit> {
  const own = rateLimit === undefined ? Object.entries(providers) : [["", { rateLimit }] as const];
  return new Map(own.flatMap(([name, { rateLimit: limit }]) => (limit ? [[name, limit]] : [])));
}

export function describeLimits(limits: Limits): string {
  return [...inForce(limits)].map(([name, limit]) => `${name} ${describeLimit(limit)}`.trim()).join("; ");
}

export function RateLimitDialog({ limits, schema, onApply, onRestore, onClose }: Props): VNode {
  const [held] = useState(() => inForce(limits));
  const [provider, setProvider] = useState([...held.keys()][0] ?? "");
  const [texts, setTexts] = useState(() => textsOf(held.get(provider)));
  const apply = async (limit: RateLimit): Promise<void> => {
    const rateLimit = Object.keys(limit).length > 0 ? limit : null;
    await onApply(provider ? { providers: { [provider]: { rateLimit } } } : { rateLimit });
  };
  const choose = (name: string): void => {
    setProvider(name);
    setTexts(textsOf(held.get(name)));
  };
  return (
    <FormDialog
      {...{ schema, texts, onClose }}
      title="Rate limit"
      action="Apply"
      onChange={setTexts}
      onSubmit={apply}
      extra={(send) =>
        limits.rateLimit !== undefined && (
          <button type="button" class="link" onClick={() => send(onRestore)}>
            Restore the server's limits
          </button>
        )
      }
    >
      <p class="quiet">It counts for each key and provider. Leave every field empty for no limit.</p>
      {held.size > 0 && !held.has("") && (
        <Field name="provider" about="A limit for every provider takes the place of their own.">
          <select
            id="field-provider"
            value={provider}
            onChange={(event) => choose(event.currentTarget.value)}
          >
            {[...held.keys(), ""].map((name) => (
              <option key={name} value={name}>
                {name || "every provider"}
              </option>
            ))}
          </select>
        </Field>
      )}
    </FormDialog>
  );
}
