import type { ComponentChildren, VNode } from "preact";

interface Props {
  readonly names: readonly string[];
  readonly current: string;
  /** When it changes, the panel begins anew, at its top. */
  readonly subject?: string;
  readonly onChoose: (name: string) => void;
  readonly children: ComponentChildren;
}

export function Tabs({ names, current, subject, onChoose, children }: Props): VNode {
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowRight: 1, ArrowLeft: names.length - 1 }[event.key];
    if (!step) return;
    const index = (names.indexOf(current) + step) % names.length;
    onChoose(names[index] as string);
    ((event.currentTarget as Element).children[index] as HTMLElement).focus();
  };
  return (
    <>
      <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
        {names.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === current}
            tabIndex={name === current ? 0 : -1}
            onClick={() => onChoose(name)}
          >
            {name}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div key={`${subject} ${current}`} class="panel" role="tabpanel" aria-label={current} tabIndex={0}>
        {children}
      </div>
    </>
  );
}
