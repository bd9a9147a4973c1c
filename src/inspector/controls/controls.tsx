import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get } from "../api.js";
import { duration } from "../figures.js";
import { usePolled } from "../polling.js";
import { FaultDialog } from "./fault-dialog.js";
import { Fields, readFields, type Schema } from "./fields.js";
import { FormDialog } from "./form-dialog.js";

const EVERY_MS = 700;
const SPEEDS = ["0.1", "0.25", "0.5", "1", "2", "5", "10", "max"];
/** A rule that strikes once, in whichever scope a request comes next. */
const NEXT_REQUEST = { times: 1, reach: "any" };

interface Settings {
  readonly speed: number | "max";
  readonly rateLimit?: Partial<Record<"requests" | "tokens" | "concurrent" | "windowMs", number>> | null;
}

interface Fault {
  readonly type: string;
}

interface ListedRule {
  readonly id: number;
  readonly faults?: readonly Fault[];
  readonly times?: number;
}

interface OpenApi {
  readonly components: { readonly schemas: Record<"Rule" | "Settings", Schema> };
}

function isPending({ faults, times }: ListedRule): boolean {
  return faults !== undefined && times === NEXT_REQUEST.times;
}

function describeFault({ type, ...options }: Fault): string {
  const given = Object.entries(options).map(
    ([name, value]) => `${name === type ? "" : `${name} `}${JSON.stringify(value)}`,
  );
  return [type, ...given].join(" ");
}

function describeLimit({
  requests,
  tokens,
  concurrent,
  windowMs = 60_000,
}: NonNullable<Settings["rateLimit"]>): string {
  const window = duration(windowMs);
  const parts = [
    requests !== undefined && `${requests} req / ${window}`,
    tokens !== undefined && `${tokens} tok / ${window}`,
    concurrent !== undefined && `${concurrent} at once`,
  ];
  return parts.filter(Boolean).join(", ") || "none";
}

export function Controls(): VNode | null {
  const [changes, setChanges] = useState(0);
  const [dialog, setDialog] = useState<"fault" | "limit">();
  const api = usePolled(
    "openapi",
    EVERY_MS,
    () => get<OpenApi>("openapi.json"),
    () => true,
  ).value;
  const state = usePolled(changes, EVERY_MS, () =>
    Promise.all([get<Settings>("settings"), get<ListedRule[]>("rules", { reach: NEXT_REQUEST.reach })]),
  ).value;
  if (!api || !state) return null;

  const [{ speed, rateLimit }, rules] = state;
  const { Rule, Settings } = api.components.schemas;
  const limitSchema = Settings.properties?.rateLimit?.anyOf?.[0] ?? {};
  const change = (method: string, path: string, body?: unknown): Promise<void> =>
    call<void>(method, path, body).finally(() => setChanges((made) => made + 1));
  // The next poll shows what holds, also if the change was refused.
  const attempt = (...asked: Parameters<typeof change>): void => void change(...asked).catch(() => {});
  const setLimit = (form: FormData): Promise<void> => {
    const limit = readFields(limitSchema, form);
    return change("PATCH", "settings", { rateLimit: Object.keys(limit).length > 0 ? limit : null });
  };
  const close = (): void => setDialog(undefined);

  return (
    <div class="controls">
      <ul aria-label="Pending faults" aria-live="polite">
        {rules.filter(isPending).map(({ id, faults = [] }) => (
          <li key={id} class="badge bad">
            <span class="clipped">next: {faults.map(describeFault).join(", ")}</span>
            <button
              type="button"
              aria-label={`Cancel ${faults[0]?.type}`}
              onClick={() => attempt("DELETE", `rules/${id}`)}
            >
              ×
            </button>
          </li>
        ))}
      </ul>
      <select
        aria-label="Speed"
        value={String(speed)}
        onChange={({ currentTarget: { value } }) =>
          attempt("PATCH", "settings", { speed: Number(value) || value })
        }
      >
        {[...new Set([...SPEEDS, String(speed)])].map((value) => (
          <option key={value} value={value}>
            Speed {value === "max" ? value : `${value}×`}
          </option>
        ))}
      </select>
      <button type="button" class={rateLimit ? "set" : undefined} onClick={() => setDialog("limit")}>
        Rate limit{rateLimit && `: ${describeLimit(rateLimit)}`}
      </button>
      <button type="button" class="primary" onClick={() => setDialog("fault")}>
        Inject a fault
      </button>
      {dialog === "fault" && (
        <FaultDialog
          kinds={Rule.properties?.faults?.items?.oneOf ?? []}
          onInject={(fault) => change("POST", "rules", { faults: [fault], ...NEXT_REQUEST })}
          onClose={close}
        />
      )}
      {dialog === "limit" && (
        <FormDialog title="Rate limit" action="Apply" onSubmit={setLimit} onClose={close}>
          <p>It counts for each key and provider. Leave every field empty for no limit.</p>
          <Fields schema={limitSchema} values={rateLimit} />
        </FormDialog>
      )}
    </div>
  );
}
