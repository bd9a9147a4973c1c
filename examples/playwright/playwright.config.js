import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineConfig } from "@playwright/test";

export default defineConfig({
  workers: 2,
  fullyParallel: true,
  outputDir: join(tmpdir(), "tokentape-playwright-example"),
  webServer: {
    // In your own project: npx tokentape serve ...
    command: "node ../../dist/cli.cjs serve --port 0 --strict --speed max --quiet -- node app.js",
    // Playwright puts each named group into the environment, in upper case.
    wait: { stdout: /The app is at (?<playwright_test_base_url>\S+), and calls (?<tokentape_url>\S+)\s/ },
    gracefulShutdown: { signal: "SIGTERM", timeout: 5000 },
  },
  // Set CHROMIUM to use a browser that Playwright did not install.
  use: { launchOptions: { executablePath: process.env.CHROMIUM } },
});
