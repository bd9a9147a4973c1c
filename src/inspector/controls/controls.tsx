import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get } from "../api.js";
import { useLoaded, usePolled } from "../polling.js";
import { FaultDialog } from "./fault-dialog.js";
import { type Pending, PendingFaults } from "./pending-faults.js";
import { describeLimits, type Limits, RateLimitDialog } from "./rate-limit.js";
import type { Schema } from "./schema.js";

const EVERY_MS = 700;
const SPEEDS = ["0.1", "0.25", "0.5", "1", "2", "5", "10", "max"];

interface Settings extends Limits {
  readonly speed: number | "max";
}

interface OpenApi {
  readonly components: { readonly schemas: Record<"QueuedFault" | "Settings", Schema> };
}

export function Controls(): VNode | null {
  const [changes, setChanges] = useState(0);
  const [dialog, setDialog] = useState<"fault" | "limit">();
  const api = useLoaded("openapi", () => get<OpenApi>("openapi.json")).value;
  const state = usePolled(changes, EVERY_MS, () =>
    Promise.all([get<Settings>("settings"), get<Pending>("faults")]),
  ).value;
  if (!api || !state) return null;

  const [settings, pending] = state;
  const { QueuedFault, Settings } = api.components.schemas;
  const limits = describeLimits(settings);
  const change = (method: string, path: string, body?: unknown): Promise<void> =>
    call<void>(method, path, body).finally(() => setChanges((made) => made + 1));
  // The next poll shows what holds, also if the change was refused.
  const attempt = (...asked: Parameters<typeof change>): void => void change(...asked).catch(() => {});
  const close = (): void => setDialog(undefined);

  return (
    <div class="controls">
      <select
        aria-label="Speed"
        value={String(settings.speed)}
        onChange={({ currentTarget: { value } }) =>
          attempt("PATCH", "settings", { speed: Number(value) || value })
        }
      >
        {[...new Set([...SPEEDS, String(settings.speed)])].map((value) => (
          <option key={value} value={value}>
            Speed {value === "max" ? value : `${value}×`}
          </option>
        ))}
      </select>
      <button
        type="button"
        class={limits ? "set clipped" : undefined}
        title={limits}
        onClick={() => setDialog("limit")}
      >
        Rate limit{limits && `: ${limits}`}
      </button>
      <button type="button" class="primary" onClick={() => setDialog("fault")}>
        Inject a fault
      </button>
      <PendingFaults pending={pending} onCancel={(path) => attempt("DELETE", path)} />
      {dialog === "fault" && (
        <FaultDialog
          kinds={QueuedFault.properties?.faults?.items?.oneOf ?? []}
          onInject={(fault) => change("POST", "faults", { fault, reach: "any" })}
          onClose={close}
        />
      )}
      {dialog === "limit" && (
        <RateLimitDialog
          limits={settings}
          schema={Settings.properties?.rateLimit?.anyOf?.[0] ?? {}}
          onApply={(limit) => change("PATCH", "settings", limit)}
          onRestore={() => change("DELETE", "settings/rateLimit")}
          onClose={close}
        />
      )}
    </div>
  );
}
