import { chmodSync, readFileSync, rmSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";
import { writeNotices } from "./notices.js";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** One file loads much faster than hundreds. What is heavy and seldom needed stays a dependency, loaded on first use. */
const forNode: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
};

const builds: BuildOptions[] = [
  {
    ...forNode,
    entryPoints: { index: "src/index.ts", vitest: "src/testing/vitest.ts", cli: "src/cli/main.ts" },
    outdir: "dist",
    format: "esm",
    splitting: true,
    // Bundled CommonJS libraries require Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  },
  {
    ...forNode,
    entryPoints: ["src/index.ts"],
    outfile: "dist/index.cjs",
    format: "cjs",
    // Only given to createRequire, which also takes a path.
    define: { "import.meta.url": "__filename" },
    // Jest cannot run import() without a flag.
    supported: { "dynamic-import": false },
  },
  { ...forNode, entryPoints: ["src/server/control/inspect/worker.ts"], outfile: "dist/inspector-worker.cjs" },
  {
    entryPoints: [
      { in: "src/inspector/index.html", out: "index" },
      { in: "src/inspector/main.tsx", out: "assets/inspector" },
      { in: "src/inspector/styles/index.css", out: "assets/inspector" },
      { in: "src/inspector/icon.svg", out: "assets/icon" },
    ],
    outdir: "dist/inspector",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    // Browsers send Origin with a module script, which the guard refuses on hosts beyond localhost.
    format: "iife",
    target: ["chrome123", "firefox120", "safari17.5"],
  },
];

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all(
  builds.map((options) => build({ ...options, logLevel: "warning", metafile: true })),
);
writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
chmodSync("dist/cli.js", 0o755);
