import type { VNode } from "preact";
import { useState } from "preact/hooks";

const CONFIRM_MS = 1500;

/** `navigator.clipboard` is missing on plain HTTP beyond localhost, and this works everywhere. */
function copy(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}

interface Props {
  readonly label: string;
  readonly text: string;
  readonly onCopy?: () => void;
}

export function CopyButton({ label, text, onCopy }: Props): VNode {
  const [result, setResult] = useState<string>();
  const onClick = (): void => {
    setResult(copy(text) ? "Copied" : "Not copied");
    onCopy?.();
    setTimeout(() => setResult(undefined), CONFIRM_MS);
  };
  return (
    <button type="button" class="copy" aria-live="polite" onClick={onClick}>
      {result ?? label}
    </button>
  );
}
