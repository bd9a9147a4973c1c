import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ApiError } from "../api.js";
import { Dialog } from "../parts/dialog.js";
import { Notice } from "../parts/notice.js";
import { Fields, fieldAtFault } from "./fields.js";
import { type Schema, type Texts, valuesOf } from "./schema.js";

interface Props {
  readonly title: string;
  readonly action: string;
  readonly schema: Schema;
  readonly texts: Texts;
  readonly onChange: (texts: Texts) => void;
  /** If it rejects, the dialog stays open and shows why. */
  readonly onSubmit: (values: Record<string, unknown>) => Promise<void>;
  readonly onClose: () => void;
  /** Further buttons. They are given the way to send a change and close. */
  readonly extra?: (send: (change: () => Promise<void>) => void) => ComponentChildren;
  /** Goes above the fields. */
  readonly children: ComponentChildren;
}

export function FormDialog({
  title,
  action,
  schema,
  texts,
  onChange,
  onSubmit,
  onClose,
  extra,
  children,
}: Props): VNode {
  const [refused, setRefused] = useState<{ texts: Texts; schema: Schema; error: ApiError }>();
  const error = refused?.texts === texts && refused.schema === schema ? refused.error : undefined;
  const isSent = useRef(false);
  const send =
    (close: () => void) =>
    (change: () => Promise<void>): void => {
      if (isSent.current) return;
      isSent.current = true;
      change().then(close, (thrown: ApiError) => {
        isSent.current = false;
        setRefused({ texts, schema, error: thrown });
      });
    };
  return (
    <Dialog title={title} onClose={onClose}>
      {(close) => (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            send(close)(() => onSubmit(valuesOf(schema, texts)));
          }}
        >
          <div class="fields">
            {children}
            <Fields {...{ schema, texts, error, onChange }} />
          </div>
          {error && !fieldAtFault(schema, error) && <Notice tone="bad">{error.message}</Notice>}
          <footer>
            {extra?.(send(close))}
            <button type="button" onClick={close}>
              Cancel
            </button>
            <button type="submit" class="primary">
              {action}
            </button>
          </footer>
        </form>
      )}
    </Dialog>
  );
}
