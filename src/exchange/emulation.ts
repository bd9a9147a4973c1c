import type { Storage } from "../protocols/state.js";
import { fixedReplyOf, type Rule } from "../scopes/rule.js";
import type { Scope } from "../scopes/scope.js";
import { speedOf } from "../scopes/settings.js";
import type { Call } from "../sources/call.js";
import { emulatedSource, writtenSource } from "../sources/emulated/source.js";
import type { Source } from "../sources/source.js";
import type { Services } from "./services.js";

export function storageFor({ profile }: Call, scope: Scope, { clock }: Services): Storage {
  return {
    resource: (kind) => scope.resource(kind),
    clock,
    speed: speedOf(scope.settings),
    dialect: profile.dialect,
  };
}

/** The emulator's answer, to a rule's reply if there is one. Throws a `Refusal` where the provider would refuse. */
export function emulationFor(
  call: Call,
  scope: Scope,
  reply: Rule["reply"],
  services: Services,
): Source | undefined {
  const { seed, pace } = scope.settings;
  const canned = reply && (() => fixedReplyOf(reply, call));
  const emulation = { seed, pace, scope, storage: storageFor(call, scope, services), canned };
  return typeof reply === "object" && "http" in reply
    ? writtenSource(call, emulation)
    : emulatedSource(call, emulation);
}
