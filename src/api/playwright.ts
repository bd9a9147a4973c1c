import {
  type PlaywrightTestArgs,
  type PlaywrightTestOptions,
  type PlaywrightWorkerArgs,
  type PlaywrightWorkerOptions,
  type TestType,
  test,
} from "@playwright/test";
import { BAGGAGE_KEY, SCOPE_HEADER } from "../core/scope-carriers.js";
import { type ConnectOptions, connectTape, type RemoteScope } from "../index.js";
import type { ScopeSettings } from "../scopes/settings.js";

export interface TapeTestOptions extends ConnectOptions, ScopeSettings {
  /** The server that the app calls. Default: `TOKENTAPE_URL`. */
  readonly url?: string;
}

export interface TapeFixtures {
  /** This test's own scope. */
  tape: RemoteScope;
}

export type TapeTest = TestType<
  PlaywrightTestArgs & PlaywrightTestOptions & TapeFixtures,
  PlaywrightWorkerArgs & PlaywrightWorkerOptions
>;

/** The server's own command is the app, and not the tests. */
const UPDATE_HINT = {
  update: "run the server and the tests with TOKENTAPE_UPDATE=1",
  wording: "run the server and the tests with TOKENTAPE_UPDATE=wording",
};
const NO_URL = /^$/;

/** An app forwards the header itself, and OpenTelemetry forwards baggage for it. */
function withScope(headers: Record<string, string> = {}, { name }: RemoteScope): Record<string, string> {
  const merged = new Headers(headers);
  merged.set(SCOPE_HEADER, encodeURIComponent(name));
  merged.append("baggage", `${BAGGAGE_KEY}=${encodeURIComponent(name)}`);
  return Object.fromEntries(merged);
}

/** Playwright's `test`, with a `tape` fixture that the browser's requests name. A miss, or a fault that never struck, fails the test. */
export function tapeTest({ url, token, ...settings }: TapeTestOptions = {}): TapeTest {
  return test.extend<TapeFixtures>({
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    tape: async ({}, use, testInfo): Promise<void> => {
      const server = await connectTape(url, { token });
      const tape = await server.scope({ test: testInfo.titlePath, updateHint: UPDATE_HINT, ...settings });
      await use(tape);
      await tape.close({ passed: testInfo.status === "passed" });
      if (testInfo.status !== "skipped") await tape.verify();
    },
    // The `extraHTTPHeaders` option is left alone, since a `test.use()` of it would take the scope away.
    context: async ({ context, extraHTTPHeaders, tape }, use): Promise<void> => {
      await context.setExtraHTTPHeaders(withScope(extraHTTPHeaders, tape));
      // Other origins would refuse the added headers in a preflight. While there is a route, Playwright answers those.
      await context.route(NO_URL, (route) => route.fallback());
      await use(context);
    },
    request: async ({ playwright, extraHTTPHeaders, tape }, use): Promise<void> => {
      const request = await playwright.request.newContext({
        extraHTTPHeaders: withScope(extraHTTPHeaders, tape),
      });
      await use(request);
      await request.dispose();
    },
  });
}
