import { fixedReplyOf, type Rule } from "../scopes/rule.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import { emulatedSource, writtenSource } from "../sources/emulated/source.js";
import type { Source } from "../sources/source.js";
import type { Services } from "./services.js";

/** The emulator's answer, to a rule's reply if there is one. Throws a `Refusal` where the provider would refuse. */
export function emulationFor(
  call: Call,
  scope: Scope,
  reply: Rule["reply"],
  { clock }: Services,
): Source | undefined {
  const { seed, pace } = scope.settings;
  if (typeof reply === "object" && "http" in reply) return writtenSource(call, () => reply);
  const canned = reply && (() => fixedReplyOf(reply, call));
  return emulatedSource(call, { seed, pace, clock, scope, canned });
}
