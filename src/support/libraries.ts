import { createRequire } from "node:module";
import { basename } from "node:path";

/** Seldom needed, and then at once, where `import()` cannot be awaited. The build gives each a file of its own. */
export const LATE_LIBRARIES = [
  "aws4",
  "@eslint-community/regexpp",
  "@smithy/eventstream-codec",
  "ioredis",
  "re2js",
  "@secretlint/secretlint-rule-preset-recommend",
] as const;

export function loadLibrary(name: (typeof LATE_LIBRARIES)[number]): unknown {
  const isSource = import.meta.url.endsWith(".ts");
  return createRequire(import.meta.url)(isSource ? name : `./${basename(name)}.cjs`);
}
