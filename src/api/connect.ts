import type { ScopeDescription } from "../control/scope-description.js";
import { TapeError } from "../support/errors.js";
import { ConnectedScope } from "./connected-scope.js";
import { ControlClient } from "./control-client.js";
import type { RemoteScope } from "./tape-scope.js";

export interface ConnectOptions {
  /** What a server beyond loopback asks for. Default: `TOKENTAPE_TOKEN`. */
  readonly token?: string;
}

export async function connect(
  url = process.env.TOKENTAPE_URL,
  { token = process.env.TOKENTAPE_TOKEN }: ConnectOptions = {},
): Promise<RemoteScope> {
  if (!url) throw new TapeError("connectTape: give it the server's URL, or set TOKENTAPE_URL");
  const control = new ControlClient(url.replace(/\/+$/, ""), token);
  const description = await control.call<ScopeDescription | undefined>("GET", "scope");
  if (!description?.baseURLs) throw new TapeError(`connectTape: ${url} is not a tokentape server`);
  return new ConnectedScope(control, description);
}
