import type { When } from "../scopes/conditions.js";
import type { RuleInput } from "../scopes/rule.js";

/** The arguments of `reply` and `script`, whose condition may be left out. */
export type ShortForm<Field extends keyof RuleInput> = [RuleInput[Field]] | [When, RuleInput[Field]];

export function ruleOf<Field extends "reply" | "script">(field: Field, given: ShortForm<Field>): RuleInput {
  return given.length === 1 ? { [field]: given[0] } : { when: given[0], [field]: given[1] };
}
