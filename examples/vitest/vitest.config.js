import { defineConfig } from "vitest/config";

// The fixture needs no settings. This file only keeps the suite apart from the repository's own.
export default defineConfig({});
