// Loaded ahead of a worker thread's own code, and of a Node child's.
import { RANKS } from "./callers.js";
import { installHooks, intercept } from "./intercept.js";
import { type Heritage, joinParent } from "./workers.js";

/** Exported for a worker that was running before its parent began to intercept. */
export function follow(heritage?: Heritage): boolean {
  const hasJoined = joinParent(heritage);
  if (hasJoined) installHooks();
  return hasJoined;
}

const { TOKENTAPE_INTERCEPT } = process.env;
if (!follow() && TOKENTAPE_INTERCEPT) {
  const { url, token, rules } = JSON.parse(TOKENTAPE_INTERCEPT);
  intercept({ url, token, rules: () => rules }, RANKS.process);
}
