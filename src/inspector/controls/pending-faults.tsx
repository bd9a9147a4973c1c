import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FaultView } from "../../inspection/views.js";
import { describeFault } from "../fault-words.js";

interface Waiting {
  readonly id: number;
  readonly faults: readonly FaultView[];
  readonly when?: unknown;
  readonly nth?: number;
  readonly usesLeft?: number;
  readonly chance?: number;
  readonly isInherited?: boolean;
}

/** All that will strike a scope. */
export type Pending = Record<"queued" | "rules" | "inheritedRules", readonly Waiting[]>;

/** A suite can queue thousands. */
const SHOWN_AT_FIRST = 12;

function describe({ faults, when, nth, usesLeft, chance }: Waiting, label: string): string {
  const limits = [
    when !== undefined && JSON.stringify(when) !== "{}" && `when ${JSON.stringify(when)}`,
    nth && `${nth} to go`,
    usesLeft && `${usesLeft} left`,
    chance !== undefined && `chance ${chance}`,
  ].filter(Boolean);
  return `${label}: ${faults.map(describeFault).join(" + ")}${limits.length > 0 ? ` (${limits.join(", ")})` : ""}`;
}

export function PendingFaults({
  pending,
  onCancel,
}: {
  pending: Pending;
  onCancel: (path: string) => void;
}): VNode {
  const [isWhole, setWhole] = useState(false);
  const all = [
    ...pending.queued.map((one, index) => {
      const label = index ? "then" : "next";
      return one.isInherited
        ? { one, label: `${label}, inherited`, path: undefined }
        : { one, label, path: `faults/${one.id}` };
    }),
    ...pending.rules.map((one) => ({ one, label: "rule", path: `rules/${one.id}` })),
    ...pending.inheritedRules.map((one) => ({ one, label: "inherited rule", path: undefined })),
  ];
  return (
    <ul class="pending" aria-label="Pending faults" aria-live="polite">
      {all.slice(0, isWhole ? undefined : SHOWN_AT_FIRST).map(({ one, label, path }, index) => (
        <li key={path ?? index} class="badge bad" title={describe(one, label)}>
          <span class="clipped">{describe(one, label)}</span>
          {path && (
            <button
              type="button"
              aria-label={`Cancel ${one.faults[0]?.type}`}
              // The second click of a double click lands on the fault that has moved into this one's place.
              onClick={({ detail: clicks }) => clicks < 2 && onCancel(path)}
            >
              ×
            </button>
          )}
        </li>
      ))}
      {all.length > SHOWN_AT_FIRST && (
        <li>
          <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
            {isWhole ? "Show fewer" : `and ${all.length - SHOWN_AT_FIRST} more`}
          </button>
        </li>
      )}
    </ul>
  );
}
