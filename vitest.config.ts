import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Many tests only wait for a child process or a timer. The default leaves one of two cores idle.
    maxWorkers: availableParallelism() + 1,
  },
});
