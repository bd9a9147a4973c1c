import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Controls } from "./controls/controls.js";
import { useFeed } from "./feed.js";
import { count } from "./figures.js";
import { Cassettes } from "./lists/cassettes.js";
import { Misses, missesOf } from "./lists/misses.js";
import { Requests } from "./lists/requests.js";
import { Notice } from "./parts/notice.js";
import { ThemeButton } from "./parts/theme.js";
import { TokenForm } from "./parts/token-form.js";
import { lastHrefOf, usePlace } from "./place.js";

function focusFilter(event: KeyboardEvent): void {
  if (event.key !== "/" || (event.target as Element).closest("input, select, textarea, dialog")) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("input[type=search]")?.focus();
}

export function App(): VNode {
  const { section } = usePlace();
  const { value: feed, error, isLate } = useFeed();
  useEffect(() => {
    addEventListener("keydown", focusFilter);
    return () => removeEventListener("keydown", focusFilter);
  }, []);

  if (error?.status === 401) return <TokenForm reason={error.message} />;
  return (
    <>
      <header class="top">
        <h1>
          <img src="assets/icon.svg" alt="" width="26" height="26" />
          tokentape
        </h1>
        {feed?.scope && <span class="badge accent clipped">scope {feed.scope}</span>}
        <nav aria-label="Sections">
          <a href={lastHrefOf("requests")} aria-current={section === "requests" ? "page" : undefined}>
            Requests <span class="tally">{count(feed?.rows.length ?? 0)}</span>
          </a>
          <a href={lastHrefOf("misses")} aria-current={section === "misses" ? "page" : undefined}>
            Misses <span class="tally">{count(feed ? missesOf(feed).length : 0)}</span>
          </a>
          <a href={lastHrefOf("cassettes")} aria-current={section === "cassettes" ? "page" : undefined}>
            Cassettes
          </a>
        </nav>
        <span role="status">{isLate && <span class="badge warn pulsing">Waiting for the server…</span>}</span>
        {feed && <Controls />}
        <ThemeButton />
      </header>
      {error && <Notice tone="bad">{error.message} The page keeps trying.</Notice>}
      {feed && section === "requests" && <Requests feed={feed} />}
      {feed && section === "misses" && <Misses feed={feed} />}
      {feed && section === "cassettes" && <Cassettes />}
    </>
  );
}
