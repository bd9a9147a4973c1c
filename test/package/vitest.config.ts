import { defineConfig } from "vitest/config";

// These need the npm registry and rebuild dist, so they run apart from the rest.
export default defineConfig({
  test: { include: ["test/package/*.check.ts"], testTimeout: 600_000, hookTimeout: 600_000 },
});
