import { runInThisContext } from "node:vm";

/** Node's own global object. Under Jest, `globalThis` is a sandbox's. */
export const hostGlobal: typeof globalThis & Record<symbol, unknown> = runInThisContext("globalThis");

/** One value for every copy of this package: Jest loads one for each test file, and `--proxy` preloads another. */
export function processWide<Value>(name: string, make: () => Value): Value {
  const key = Symbol.for(`tokentape.${name}`);
  if (!(key in hostGlobal)) Object.defineProperty(hostGlobal, key, { value: make() });
  return hostGlobal[key] as Value;
}
