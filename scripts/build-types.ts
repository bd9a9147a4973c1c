import { rmSync } from "node:fs";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

// Our types derive from zod's, which are folded in here so that users need not install all of zod for them.
const bundle = await rollup({
  input: {
    index: "src/index.ts",
    vitest: "src/api/vitest.ts",
    jest: "src/api/jest.ts",
    playwright: "src/api/playwright.ts",
    summary: "src/api/summary.ts",
  },
  external: [/^node:/, "vitest", "@jest/globals", "@playwright/test"],
  plugins: [dts({ respectExternal: true, compilerOptions: { stripInternal: true } })],
  logLevel: "silent",
});
for (const extension of ["d.ts", "d.cts"]) {
  await bundle.write({
    dir: "dist",
    entryFileNames: `[name].${extension}`,
    chunkFileNames: `types.${extension}`,
  });
}
// Vitest has no CommonJS build.
rmSync("dist/vitest.d.cts");
