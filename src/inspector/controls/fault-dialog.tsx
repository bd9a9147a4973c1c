import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FaultView } from "../../inspection/views.js";
import { Field } from "./fields.js";
import { FormDialog } from "./form-dialog.js";
import { type Schema, type Texts, textsOf } from "./schema.js";

const COMMON_FAILURES: Record<string, FaultView> = {
  "Rate limit, 429": { type: "status", status: 429, retryAfterMs: 1000 },
  "Server error, 500": { type: "status", status: 500 },
  "Overloaded, 503": { type: "status", status: 503 },
  "Wrong key, 401": { type: "status", status: 401 },
  "Error in mid-answer": { type: "error" },
  "Connection lost": { type: "reset" },
  "Stall of 5 s": { type: "stall", ms: 5000 },
  "Hang for ever": { type: "stall", ms: "" },
  "Out of tokens": { type: "length" },
};

interface Props {
  /** A schema for each type of fault. */
  readonly kinds: readonly Schema[];
  readonly onInject: (fault: FaultView) => Promise<void>;
  readonly onClose: () => void;
}

const typeOf = (kind: Schema): string | undefined => kind.properties?.type?.const;

export function FaultDialog({ kinds, onInject, onClose }: Props): VNode {
  // What was typed outlasts a change of type, so that the same `after` can be tried with another.
  const [texts, setTexts] = useState<Texts>({ type: "error" });
  const { type = "" } = texts;
  const schema = kinds.find((kind) => typeOf(kind) === type) ?? {};
  const [preset, setPreset] = useState<Texts>({});
  const choose = (chosen: Texts): void => {
    const typed = Object.entries(texts).filter(([name, text]) => preset[name] !== text);
    setTexts({ ...Object.fromEntries(typed), ...chosen });
    setPreset(chosen);
  };
  const isChosen = (fault: FaultView): boolean =>
    Object.entries(fault).every(([name, value]) => (texts[name] ?? "") === String(value));
  return (
    <FormDialog
      {...{ schema, texts, onClose }}
      title="Inject a fault"
      action="Inject"
      onChange={setTexts}
      onSubmit={(options) => onInject({ type, ...options })}
    >
      <p class="quiet">It joins a queue, and strikes the next request that it can work on.</p>
      <fieldset class="presets" aria-label="Common failures">
        {Object.entries(COMMON_FAILURES).map(([name, fault]) => (
          <button
            key={name}
            type="button"
            aria-pressed={isChosen(fault)}
            onClick={() => choose(textsOf(fault))}
          >
            {name}
          </button>
        ))}
      </fieldset>
      <Field name="type" about={schema.description}>
        <select
          id="field-type"
          aria-describedby="about-type"
          value={type}
          onChange={(event) => setTexts({ ...texts, type: event.currentTarget.value })}
        >
          {kinds.map((kind) => (
            <option key={typeOf(kind)} title={kind.description}>
              {typeOf(kind)}
            </option>
          ))}
        </select>
      </Field>
    </FormDialog>
  );
}
