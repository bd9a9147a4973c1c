// A child that runs Node intercepts from its start, for the scope of the test that started it.
import { ChildProcess } from "node:child_process";
import { preloadVariables } from "../../server/proxy-environment.js";
import { isOwnTraffic } from "../../support/own-traffic.js";
import { currentCaller, standingOf } from "./callers.js";
import { replace } from "./redirect.js";

/** What `spawn`, `exec`, `execFile` and `fork` all end in. Their blocking forms would wait for ever on a server in this thread. */
interface Spawning {
  spawn(options: { envPairs?: string[] }): unknown;
}

/** Returns the way to undo it. */
export function guardChildren(): () => void {
  return replace(
    ChildProcess.prototype as unknown as Spawning,
    "spawn",
    (spawn) =>
      function (this: Spawning, options): unknown {
        const { candidates, bar } = standingOf(currentCaller());
        const [claim] = candidates;
        if (!claim || candidates.length > 1 || bar || isOwnTraffic()) return spawn.call(this, options);
        const own = Object.fromEntries(options.envPairs?.map((pair) => pair.split(/(?<=.)=(.*)/s, 2)) ?? []);
        const added = preloadVariables({ url: claim.url, token: claim.token, rules: claim.rules() }, own);
        const envPairs = Object.entries({ ...own, ...added }).map((pair) => pair.join("="));
        return spawn.call(this, { ...options, envPairs });
      },
  );
}
