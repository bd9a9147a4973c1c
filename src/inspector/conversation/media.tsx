import type { VNode } from "preact";

import type { PartView } from "../../inspection/views.js";

export function isMedia({ type }: PartView): boolean {
  return type === "image" || type === "audio";
}

/** `url` is a data URL. */
export function Media({ url, label }: { url: string; label: string }): VNode {
  if (url.startsWith("data:image/")) return <img class="media" src={url} alt={label} />;
  // biome-ignore lint/a11y/useMediaCaption: a transcript, where there is one, stands beside it
  return <audio class="media" src={url} aria-label={label} controls />;
}
