import { afterEach, beforeEach, expect, test } from "vitest";
import { parseConfig } from "../../src/server/options.js";
import { startServer } from "../../src/server/server.js";

let server: Awaited<ReturnType<typeof startServer>>;
let done: string[];

beforeEach(async () => {
  server = await startServer({ ...parseConfig({}, "test"), port: 0, environment: {}, notify: () => {} });
  done = [];
});
afterEach(() => server.close());

function waiting(name: string) {
  const scope = server.services.scopes.named(name);
  scope.onPass(() => void done.push(name));
  return scope;
}

async function close(name: string, query = "") {
  const response = await fetch(`${server.url}/s/${name}/_tokentape/scope${query}`, { method: "DELETE" });
  return response.json();
}

test("work waits for a pass that the verdict agrees with", async () => {
  waiting("passed");
  waiting("failed");
  waiting("swallowed").report("a miss");
  await close("passed", "?passed=true");
  await close("failed", "?passed=false");
  await close("swallowed", "?passed=true");
  expect(done).toEqual(["passed"]);
});

test("the command decides for scopes that did not say, and not for one that failed", async () => {
  waiting("silent");
  waiting("open");
  waiting("failed");
  await close("silent");
  await close("failed", "?passed=false");
  expect(done).toEqual([]);
  await server.services.scopes.finish(server.services.scopes.root, true);
  expect(done).toEqual(["silent", "open"]);
});

test("work that fails is in the verdict", async () => {
  server.services.scopes.named("full").onPass(() => Promise.reject(new Error("the disk is full")));
  expect(await close("full", "?passed=true")).toEqual({ ok: false, problems: ["the disk is full"] });
});
