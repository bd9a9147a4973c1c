import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { LATE_LIBRARIES } from "../src/core/libraries.js";
import { writeNotices } from "./notices.js";

const { peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** Not needed to start, so each is bundled once, into a file of its own. Installed, they are several times as large. */
const LIBRARIES_APART = [
  "cross-spawn",
  "express",
  "prom-client",
  "proper-lockfile",
  "undici",
  "write-file-atomic",
  "ws",
  "yaml",
];

/** Leaves a module out of a bundle, to be loaded from `file` in dist. */
function apart(filter: RegExp, file: string): Plugin {
  return {
    name: file,
    setup: ({ onResolve }) => onResolve({ filter }, () => ({ path: `./${file}`, external: true })),
  };
}

/** Node finds the named exports of CommonJS by reading its text, and a bundle hides them. */
function exportHints(library: string): string {
  const names = Object.keys(createRequire(import.meta.url)(library));
  return `0 && (${names.map((name) => `exports[${JSON.stringify(name)}] = `).join("")}0);`;
}

/** One file loads much faster than hundreds. */
const forNode: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  // Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 160,
  plugins: [
    // Only the proxy makes certificates, and their library would be a sixth of every bundle.
    apart(/^\.\/authority\.js$/, "authority.cjs"),
    ...LIBRARIES_APART.map((name) => apart(new RegExp(`^${name}$`), `${name}.cjs`)),
  ],
  external: Object.keys(peerDependencies),
};

/** For the library's stack traces. The sources themselves would not fit in the package. */
const withSourceMap: BuildOptions = { sourcemap: true, sourcesContent: false };

const asCommonJs: BuildOptions = {
  ...forNode,
  format: "cjs",
  // Only given to createRequire, which also takes a path.
  define: { "import.meta.url": "__filename" },
  // Neither Jest nor a vm.Script can run import().
  supported: { "dynamic-import": false },
};

const builds: BuildOptions[] = [
  {
    ...forNode,
    ...withSourceMap,
    entryPoints: { index: "src/index.ts", vitest: "src/api/vitest.ts", playwright: "src/api/playwright.ts" },
    outdir: "dist",
    format: "esm",
    splitting: true,
  },
  { ...asCommonJs, ...withSourceMap, entryPoints: ["src/index.ts"], outfile: "dist/index.cjs" },
  {
    ...asCommonJs,
    entryPoints: {
      cli: "src/cli/launch.ts",
      authority: "src/ingress/proxy/authority.ts",
      worker: "src/server/worker.ts",
      preload: "src/api/intercept/preload.ts",
    },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
  },
  {
    ...asCommonJs,
    entryPoints: ["src/api/playwright.ts"],
    outfile: "dist/playwright.cjs",
    plugins: [apart(/^\.\.\/index\.js$/, "index.cjs")],
  },
  ...LIBRARIES_APART.map((name) => ({
    ...asCommonJs,
    // Through require(), since some have other exports for import.
    stdin: { contents: `module.exports = require("${name}");`, resolveDir: "." },
    outfile: `dist/${name}.cjs`,
    plugins: [],
    minifyIdentifiers: true,
    // Some name their errors after the class.
    keepNames: true,
    footer: { js: exportHints(name) },
  })),
  {
    ...asCommonJs,
    entryPoints: LATE_LIBRARIES.map((name) => ({ in: name, out: basename(name) })),
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    minifyIdentifiers: true,
  },
  // The command prints no stack trace, so its names can go too.
  { ...asCommonJs, entryPoints: ["src/cli/main.ts"], outfile: "dist/command.cjs", minifyIdentifiers: true },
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
// AWS_CONFIG_FILE names it for an app that has no AWS config: a default region there cannot mask the app's own.
writeFileSync(
  "dist/aws-config",
  "[default]\nregion = us-east-1\naws_access_key_id = tokentape-placeholder\naws_secret_access_key = tokentape-placeholder\n",
);
chmodSync("dist/cli.cjs", 0o755);
// In a process of its own: V8 takes a cache only under the flags that it was made with.
execFileSync(process.execPath, ["scripts/warm-up.cjs"], { stdio: ["ignore", "ignore", "inherit"] });
