import type { VNode } from "preact";
import { savedToken, saveToken } from "../api.js";
import { Notice } from "./notice.js";

export function TokenForm({ reason }: { reason: string }): VNode {
  return (
    <main class="empty">
      <img src="assets/icon.svg" alt="" width="56" height="56" />
      <h2>This server needs its token</h2>
      <p>{reason}</p>
      {savedToken() && <Notice tone="bad">The server refused that token.</Notice>}
      <form
        class="inline"
        onSubmit={(event) => {
          event.preventDefault();
          saveToken(String(new FormData(event.currentTarget).get("token")).trim());
          location.reload();
        }}
      >
        <input
          name="token"
          type="password"
          aria-label="Token"
          placeholder="TOKENTAPE_TOKEN"
          pattern="[ -~]+"
          required
        />
        <button type="submit" class="primary">
          Open
        </button>
      </form>
    </main>
  );
}
