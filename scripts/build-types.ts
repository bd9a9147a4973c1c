import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import ts from "typescript";
import { withOptionTypes } from "./option-types.js";

const ENTRY_POINTS = {
  index: "index",
  vitest: "api/vitest",
  jest: "api/jest",
  playwright: "api/playwright",
  summary: "api/summary",
};
const SCRATCH = "dist/declarations";

const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
const program = ts.createProgram(
  Object.values(ENTRY_POINTS).map((name) => `src/${name}.ts`),
  // The type checker has a run of its own.
  {
    ...options,
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
    stripInternal: true,
    outDir: SCRATCH,
  },
);
const emitted: { path: string; text: string; source: string }[] = [];
program.emit(undefined, (path, text, _bom, _onError, [source] = []) => {
  emitted.push({ path, text, source: source?.fileName ?? "" });
});
for (const { path, text, source } of emitted) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, await withOptionTypes(text, source));
}

const bundle = await rollup({
  input: Object.fromEntries(
    Object.entries(ENTRY_POINTS).map(([name, path]) => [name, join(SCRATCH, `${path}.d.ts`)]),
  ),
  external: (id) => !/^[./]|^dist/.test(id),
  treeshake: { moduleSideEffects: false },
  plugins: [dts()],
  logLevel: "silent",
});
for (const extension of ["d.ts", "d.cts"]) {
  const { output } = await bundle.write({
    dir: "dist",
    entryFileNames: `[name].${extension}`,
    chunkFileNames: `types.${extension}`,
  });
  const imported = output.flatMap((file) => ("imports" in file ? file.imports : []));
  assert(
    !imported.some((id) => id.startsWith("zod")),
    "a public type derives from a schema that is not exported",
  );
}
rmSync(SCRATCH, { recursive: true });
// Vitest has no CommonJS build.
rmSync("dist/vitest.d.cts");
