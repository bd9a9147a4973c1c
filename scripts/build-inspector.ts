import { build } from "esbuild";

await build({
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
  format: "iife",
  target: ["chrome123", "firefox120", "safari17.5"],
  logLevel: "warning",
});

await build({
  entryPoints: ["src/server/control/inspect/worker.ts"],
  outfile: "dist/inspector-worker.cjs",
  bundle: true,
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
});
