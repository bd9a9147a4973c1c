import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { LATE_LIBRARIES } from "../src/support/libraries.js";
import { writeNotices } from "./notices.js";

const { peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** Not needed to start, so each is bundled once, into a file of its own. Installed, they are several times as large. */
const LIBRARIES_APART = [
  "cross-spawn",
  "express",
  "prom-client",
  "proper-lockfile",
  "smol-toml",
  "undici",
  "ws",
  "yaml",
];

/** Leaves a library out of a bundle, to be loaded from its own file in dist. */
function libraryApart(name: string): Plugin {
  const filter = new RegExp(`^${name}$`);
  return {
    name,
    setup: ({ onResolve }) => onResolve({ filter }, () => ({ path: `./${name}.cjs`, external: true })),
  };
}

/** The same for one of our own modules. */
function moduleApart(source: string): Plugin {
  const name = basename(source, ".ts");
  const imported = resolve(source.replace(/ts$/, "js"));
  return {
    name,
    setup: ({ onResolve }) =>
      onResolve({ filter: new RegExp(`/${name}\\.js$`) }, ({ resolveDir, path }) =>
        resolve(resolveDir, path) === imported ? { path: `./${name}.cjs`, external: true } : undefined,
      ),
  };
}

/** Express loads its body parsers at once. We read bodies ourselves, and their charsets are most of its size. */
const withoutBodyParsers: Plugin = {
  name: "body-parser",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^body-parser$/ }, ({ path }) => ({ path, namespace: "unused" }));
    onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
};

const NODE_GLOBALS = resolve("src/support/node-globals.ts");
const NODE_WAITS = resolve("src/support/node-waits.ts");

/** What runs in a test's process takes its timers from modules that no fake reaches. */
const withOwnTimers: Plugin = {
  name: "timers",
  setup({ onResolve, initialOptions }) {
    initialOptions.inject = [NODE_GLOBALS];
    onResolve({ filter: /^(?:node:)?timers(?:\/promises)?$/ }, ({ path, importer }) =>
      [NODE_GLOBALS, NODE_WAITS].includes(importer)
        ? undefined
        : { path: path.endsWith("promises") ? NODE_WAITS : NODE_GLOBALS },
    );
  },
};

const AUTHORITY = "src/ingress/proxy/authority.ts";
const LIBRARY = "src/api/library.ts";
/** Apart, so that there is one `TapeError` however the package is loaded. */
const ERRORS = "src/support/errors.ts";

const seldomNeeded = [
  // Only the proxy makes certificates, and their library would be a sixth of every bundle.
  moduleApart(AUTHORITY),
  ...LIBRARIES_APART.map(libraryApart),
];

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
  plugins: seldomNeeded,
  // Neither Jest nor a vm.Script can run import(), and Node would read all of a CommonJS file for its exports.
  supported: { "dynamic-import": false },
  external: [...Object.keys(peerDependencies), "@jest/globals"],
};

/** For the library's stack traces. The sources themselves would not fit in the package. */
const withSourceMap: BuildOptions = { sourcemap: true, sourcesContent: false };

const asCommonJs: BuildOptions = {
  ...forNode,
  format: "cjs",
  // Only given to createRequire, which also takes a path.
  define: { "import.meta.url": "__filename" },
};

const entryPoint: BuildOptions = { outdir: "dist", plugins: [LIBRARY, ERRORS].map(moduleApart) };
const ENTRY_POINTS = {
  index: "src/index.ts",
  jest: "src/api/jest.ts",
  playwright: "src/api/playwright.ts",
  summary: "src/api/summary.ts",
};

const builds: BuildOptions[] = [
  {
    ...forNode,
    ...entryPoint,
    entryPoints: { ...ENTRY_POINTS, vitest: "src/api/vitest.ts" },
    format: "esm",
    banner: {
      js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
    },
  },
  { ...asCommonJs, ...entryPoint, entryPoints: ENTRY_POINTS, outExtension: { ".js": ".cjs" } },
  {
    ...asCommonJs,
    ...withSourceMap,
    entryPoints: [LIBRARY],
    outfile: "dist/library.cjs",
    plugins: [...seldomNeeded, moduleApart(ERRORS), withOwnTimers],
  },
  { ...asCommonJs, entryPoints: [AUTHORITY], outfile: "dist/authority.cjs", plugins: [withOwnTimers] },
  { ...asCommonJs, entryPoints: [ERRORS], outfile: "dist/errors.cjs" },
  {
    ...asCommonJs,
    entryPoints: {
      cli: "src/cli/launch.ts",
      worker: "src/server/worker.ts",
      preload: "src/api/intercept/preload.ts",
    },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
  },
  ...LIBRARIES_APART.map((name) => ({
    ...asCommonJs,
    // Through require(), since some have other exports for import.
    stdin: { contents: `module.exports = require("${name}");`, resolveDir: "." },
    outfile: `dist/${name}.cjs`,
    plugins: [withoutBodyParsers, withOwnTimers],
    minifyIdentifiers: true,
    // Some name their errors after the class.
    keepNames: true,
    footer: { js: exportHints(name) },
  })),
  {
    ...asCommonJs,
    entryPoints: LATE_LIBRARIES.map((name) => ({ in: name, out: basename(name) })),
    plugins: [withOwnTimers],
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
// One character beyond ASCII makes V8 hold all of a file at two bytes each, and read it more slowly.
// esbuild escapes all of them but those in a regular expression.
const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const file of ["dist/command.cjs", "dist/library.cjs"])
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped));
writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
// AWS_CONFIG_FILE names it for an app that has no AWS config: a default region there cannot mask the app's own.
writeFileSync(
  "dist/aws-config",
  "[default]\nregion = us-east-1\naws_access_key_id = tokentape-placeholder\naws_secret_access_key = tokentape-placeholder\n",
);
chmodSync("dist/cli.cjs", 0o755);
// In a process of its own: V8 takes a cache only under the flags that it was made with.
execFileSync(process.execPath, ["scripts/warm-up.cjs"], { stdio: "pipe" });
