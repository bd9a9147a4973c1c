import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Many tests only wait for a child process or a timer. The default leaves one of two cores idle.
    maxWorkers: availableParallelism() + 1,
    // A port that one test frees can go to another's server, which then gets a late request that is not its own.
    retry: process.env.CI ? 1 : 0,
  },
});
