// Jest's hooks are told neither which test they run for nor how it ended, so both are read from its runner's tree.
import { TapeError } from "../support/errors.js";

type Work = (this: unknown, ...given: unknown[]) => unknown;

interface Named {
  readonly name: string;
  readonly parent?: Block | undefined;
}

export interface Case extends Named {
  fn: Work;
  readonly errors: readonly unknown[];
  readonly concurrent?: boolean;
  readonly failing?: boolean;
}

export interface Block extends Named {
  readonly children: readonly (Case | Block)[];
  readonly hooks: { readonly type: string; fn: Work }[];
}

interface State {
  readonly rootDescribeBlock: Block;
  readonly currentDescribeBlock: Block;
  readonly currentlyRunningTest: Case | null;
  readonly unhandledErrors: readonly unknown[];
}

export function jestState(): State {
  const key = Object.getOwnPropertySymbols(globalThis).find((one) => one.description === "JEST_STATE_SYMBOL");
  if (!key) throw new TapeError("tokentape/jest needs Jest's default runner, jest-circus");
  return Reflect.get(globalThis, key);
}

export function testsIn(node: Case | Block): Case[] {
  return "children" in node ? node.children.flatMap(testsIn) : [node];
}

/** The file's own block is left out. */
export function titleOf({ name, parent }: Named): string {
  return parent?.parent ? `${titleOf(parent)} > ${name}` : name;
}

/** Keeps the count of parameters, by which Jest knows a function that takes `done`. */
export function wrapped(original: Work, around: (work: () => unknown) => unknown): Work {
  const wrapper: Work = function (...given) {
    return around(() => original.apply(this, given));
  };
  return Object.defineProperty(wrapper, "length", { value: original.length });
}

/** Moves a hook behind the others of its type. Jest has listed them already, so they trade their contents. */
export function runLast({ hooks }: Block, work: Work): void {
  const { type } = hooks.find(({ fn }) => fn === work) ?? {};
  const slots = hooks.filter((hook) => hook.type === type);
  const ordered = slots
    .map((hook) => ({ ...hook }))
    .sort((a, b) => Number(a.fn === work) - Number(b.fn === work));
  for (const [index, slot] of slots.entries()) Object.assign(slot, ordered[index]);
}
