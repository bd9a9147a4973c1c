import { defineConfig } from "vitest/config";

// One summary for all the files of a run.
export default defineConfig({ test: { globalSetup: "tokentape/summary" } });
