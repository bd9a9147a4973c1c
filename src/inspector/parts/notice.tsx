import type { ComponentChildren, VNode } from "preact";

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
