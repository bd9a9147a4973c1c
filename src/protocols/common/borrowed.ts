import type { Action } from "../protocol.js";

/** Another protocol's actions at a path of this one. */
export function borrowed(path: string, actions: readonly Action[], changes: Partial<Action> = {}): Action[] {
  return actions.map(({ usualPath: _usual, suffix = "", ...action }) => ({
    ...action,
    ...changes,
    suffix: path + suffix,
  }));
}
