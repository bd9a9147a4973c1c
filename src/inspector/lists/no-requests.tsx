import type { VNode } from "preact";
import { get, SCOPE_URL } from "../api.js";
import { sampleRequest } from "../examples.js";
import { CopyButton } from "../parts/copy-button.js";
import { useLoaded } from "../polling.js";

const SAMPLE = sampleRequest(SCOPE_URL);

interface ScopeDescription {
  readonly url: string;
  readonly baseURLs: Record<string, { readonly default: string }>;
}

/** A line for each provider, with its base URL as this page reaches the server. */
async function loadBaseUrls(): Promise<string> {
  const { url, baseURLs } = await get<ScopeDescription>("scope");
  return Object.entries(baseURLs)
    .map(([name, urls]) => `${name.padEnd(11)} ${SCOPE_URL}${urls.default.slice(url.length)}`)
    .join("\n");
}

export function NoRequests(): VNode {
  const baseUrls = useLoaded("scope", loadBaseUrls).value;
  return (
    <main class="empty">
      <img src="assets/icon.svg" alt="" width="56" height="56" />
      <h2>Waiting for the first request</h2>
      <p>Give your SDK its provider's base URL, and any API key. Each request shows here as it streams.</p>
      <pre>{baseUrls}</pre>
      <p>Or send one from a terminal:</p>
      <pre>{SAMPLE}</pre>
      <CopyButton label="Copy the command" text={SAMPLE} />
    </main>
  );
}
