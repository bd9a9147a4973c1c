import type { VNode } from "preact";
import { get, SCOPE_URL } from "../api.js";
import { CopyButton } from "../parts/copy-button.js";
import { useLoaded } from "../polling.js";

const SAMPLE = `curl -N '${SCOPE_URL.replaceAll("'", "%27")}/openai/v1/chat/completions' \\
  -H 'authorization: Bearer test' -H 'content-type: application/json' \\
  -d '{"model":"gpt-4o","stream":true,"messages":[{"role":"user","content":"Hello"}]}'`;

interface ScopeDescription {
  readonly url: string;
  readonly env: Record<string, string>;
}

/** The variables that hold a provider's URL, as this page reaches the server. */
async function loadVariables(): Promise<string[]> {
  const { url, env } = await get<ScopeDescription>("scope");
  return Object.entries(env)
    .filter(([, value]) => value.startsWith(`${url}/`))
    .map(([name, value]) => `${name}=${SCOPE_URL}${value.slice(url.length)}`);
}

export function NoRequests(): VNode {
  const variables = useLoaded("scope", loadVariables).value;
  return (
    <main class="empty">
      <img src="assets/icon.svg" alt="" width="56" height="56" />
      <h2>Waiting for the first request</h2>
      <p>Point your app at this server, with any API key. Each request shows here as it streams.</p>
      <pre>{variables?.join("\n")}</pre>
      <p>Or send one from a terminal:</p>
      <pre>{SAMPLE}</pre>
      <CopyButton label="Copy the command" text={SAMPLE} />
    </main>
  );
}
