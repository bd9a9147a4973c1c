import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** One file loads much faster than hundreds. What is heavy and seldom needed stays a dependency, loaded on first use. */
const shared: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  logLevel: "warning",
  metafile: true,
};

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");

await Promise.all([
  build({
    ...shared,
    entryPoints: { index: "src/index.ts", vitest: "src/testing/vitest.ts", cli: "src/cli/main.ts" },
    outdir: "dist",
    format: "esm",
    splitting: true,
    // Bundled CommonJS libraries require Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  }),
  build({
    ...shared,
    entryPoints: ["src/index.ts"],
    outfile: "dist/index.cjs",
    format: "cjs",
    // Only given to createRequire, which also takes a path.
    define: { "import.meta.url": "__filename" },
    // Jest cannot run import() without a flag.
    supported: { "dynamic-import": false },
  }),
]);

writeFileSync("dist/cli.js", `#!/usr/bin/env node\n${readFileSync("dist/cli.js", "utf8")}`);
chmodSync("dist/cli.js", 0o755);
