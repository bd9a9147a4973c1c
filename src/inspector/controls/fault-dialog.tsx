import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Fields, readFields, type Schema } from "./fields.js";
import { FormDialog } from "./form-dialog.js";

interface Props {
  /** A schema for each type of fault. */
  readonly kinds: readonly Schema[];
  readonly onInject: (fault: Record<string, unknown>) => Promise<void>;
  readonly onClose: () => void;
}

const typeOf = (kind: Schema): string | undefined => kind.properties?.type?.const;

export function FaultDialog({ kinds, onInject, onClose }: Props): VNode {
  const [type, setType] = useState("error");
  const kind = kinds.find((other) => typeOf(other) === type) ?? {};
  return (
    <FormDialog
      title="Inject a fault into the next request"
      action="Inject"
      onSubmit={(form) => onInject({ type, ...readFields(kind, form) })}
      onClose={onClose}
    >
      <div class="field">
        <label for="fault-type">type</label>
        <select id="fault-type" value={type} onChange={(event) => setType(event.currentTarget.value)}>
          {kinds.map(typeOf).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <small>{kind.description}</small>
      </div>
      <Fields key={type} schema={kind} />
    </FormDialog>
  );
}
