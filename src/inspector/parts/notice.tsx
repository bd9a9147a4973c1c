import type { ComponentChildren, VNode } from "preact";

/** A warning for each text. */
export function Warnings({ texts }: { texts: readonly string[] }): VNode {
  return (
    <>
      {texts.map((text) => (
        <Notice key={text} tone="warn">
          {text}
        </Notice>
      ))}
    </>
  );
}

export function Notice({
  tone,
  children,
}: {
  tone: "bad" | "warn" | "plain";
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      {children}
    </div>
  );
}
