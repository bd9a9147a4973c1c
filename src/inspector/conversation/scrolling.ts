import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Within this many pixels of the end, the reader counts as following. */
const NEAR_END = 40;

/** Opens the panel at the current turn, and follows a growing answer unless the reader has scrolled away. */
export function useScrolling(isOpen: boolean): RefObject<HTMLDivElement | null> {
  const content = useRef<HTMLDivElement>(null);
  const last = useRef<{ end: number; wasOpen: boolean }>(undefined);
  useLayoutEffect(() => {
    const panel = content.current?.parentElement;
    if (!panel) return;
    const turn = panel.querySelector<HTMLElement>(".turn[aria-current]");
    const end = Math.max(0, turn ? turn.offsetTop + turn.offsetHeight - panel.clientHeight : 0);
    if (!last.current)
      panel.scrollTop = isOpen ? end : turn?.previousElementSibling?.matches(".turn") ? turn.offsetTop : 0;
    else if (last.current.wasOpen && Math.abs(panel.scrollTop - last.current.end) < NEAR_END)
      panel.scrollTop = end;
    last.current = { end, wasOpen: isOpen };
  });
  return content;
}
