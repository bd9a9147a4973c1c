import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const END_TO_END = "test/**/*.e2e.test.ts";

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Many tests only wait for a child process or a timer. The default leaves one of two cores idle.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        extends: true,
        // Loading the source and the SDKs anew for each file would take longer than most of its tests do.
        test: { name: "quick", include: ["test/**/*.test.ts"], exclude: [END_TO_END], isolate: false },
      },
      { extends: true, test: { name: "e2e", include: [END_TO_END], testTimeout: 180_000 } },
    ],
  },
});
