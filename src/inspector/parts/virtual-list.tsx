import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

interface Props<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly rowHeight: number;
  readonly selected: number;
  readonly keyOf: (item: Item, index: number) => string | number;
  /** Whether the keys move in it also while the focus is on nothing that needs them. */
  readonly isMain?: boolean;
  readonly onSelect: (item: Item, index: number, isByKey: boolean) => void;
  readonly children: (item: Item, index: number) => ComponentChildren;
}

const KEY_USERS = "input:not([type=checkbox]), select, textarea, dialog, [role=listbox], [role=tabpanel]";

function stepFor(key: string, page: number): number | undefined {
  return {
    ArrowDown: 1,
    j: 1,
    ArrowUp: -1,
    k: -1,
    PageDown: page,
    PageUp: -page,
    End: Infinity,
    Home: -Infinity,
  }[key];
}

/** A list box that draws only the rows in view. */
export function VirtualList<Item>(props: Props<Item>): VNode {
  const { label, items, rowHeight, selected, isMain, keyOf, onSelect, children } = props;
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer<number, void>((draws) => draws + 1, 0);
  const [fixed] = useState(() => ({
    getScrollElement: () => box.current,
    estimateSize: () => rowHeight,
    onChange: () => redraw(),
    overscan: 8,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
  }));
  const [virtualizer] = useState(() => new Virtualizer<HTMLDivElement, Element>({ ...fixed, count: 0 }));
  virtualizer.setOptions({ ...fixed, count: items.length });
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());

  // Rows that arrive above must not move what is being read.
  const firstKey = items[0] && keyOf(items[0], 0);
  const lastFirstKey = useRef(firstKey);
  useLayoutEffect(() => {
    const added = items.findIndex((item, index) => keyOf(item, index) === lastFirstKey.current);
    if (box.current?.scrollTop && added > 0) box.current.scrollTop += added * rowHeight;
    lastFirstKey.current = firstKey;
  }, [firstKey]);

  const selectedKey = items[selected] && keyOf(items[selected], selected);
  const last = useRef({ selected: -1, selectedKey }).current;
  // Read before the rows move. A row that the reader has scrolled away from is not brought back.
  const lastTop = last.selected * rowHeight - (box.current?.scrollTop ?? 0);
  const wasInView = lastTop > -rowHeight && lastTop < (box.current?.clientHeight ?? 0);
  useLayoutEffect(() => {
    const element = box.current;
    const isFollowingTop = selected === 0 && last.selected === 0;
    const isDue = wasInView || selectedKey !== last.selectedKey || last.selected < 0;
    Object.assign(last, { selected, selectedKey });
    if (!element || selected < 0 || isFollowingTop || !isDue) return;
    const top = selected * rowHeight;
    const room = element.clientHeight - rowHeight;
    const nearest = Math.min(top, Math.max(element.scrollTop, top - room));
    const isJump = Math.abs(nearest - element.scrollTop) > rowHeight * 2;
    element.scrollTop = isJump ? top - room / 2 : nearest;
  }, [selectedKey, selected]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const step = stepFor(event.key, Math.floor((box.current?.clientHeight ?? 0) / rowHeight));
    if (step === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(items.length - 1, selected + step));
    if (items[index]) onSelect(items[index], index, true);
  };
  useLayoutEffect(() => {
    if (!isMain) return undefined;
    const onPageKey = (event: KeyboardEvent): void => {
      const target = event.target as Element;
      const leavesFilter = event.key === "ArrowDown" && target.matches("[type=search]");
      if (target.closest(KEY_USERS) && !leavesFilter) return;
      onKeyDown(event);
      if (event.defaultPrevented && leavesFilter) box.current?.focus();
    };
    addEventListener("keydown", onPageKey);
    return () => removeEventListener("keydown", onPageKey);
  });

  return (
    <div
      ref={box}
      class="virtual"
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${virtualizer.getTotalSize()}px` }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const item = items[index] as Item;
          return (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list box holds the focus, and takes the keys
            <div
              key={keyOf(item, index)}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === selected}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              style={{ height: `${rowHeight}px`, top: `${start}px` }}
              onClick={() => onSelect(item, index, false)}
            >
              {children(item, index)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
