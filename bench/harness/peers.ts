import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "../../src/support/lazy.js";
import { type Contender, inProject } from "./servers.js";
import { headersOf, newFolder, PATH, PIECE_LENGTH, type Stub, writeFiles } from "./workload.js";

export function aimock(fixtures: string, ...flags: string[]): Contender {
  const cli = inProject("node_modules/@copilotkit/aimock/dist/cli.cjs");
  return {
    name: "aimock",
    prefix: "",
    words: (port) => [cli, "-f", fixtures, "--log-level", "silent", "-p", port, ...flags],
  };
}

/** It matches on the last message alone. `extra` goes into every fixture. */
export function aimockWith(stubs: Iterable<Stub>, extra: object = {}): Contender {
  const fileOf = ({ last, text, toolCalls }: Stub, index: number): [string, string] => {
    const match = "userMessage" in last ? { ...last, hasToolResult: false } : last;
    const response = { content: text, ...(toolCalls.length > 0 && { toolCalls }) };
    const fixture = { match, response, chunkSize: PIECE_LENGTH, ...extra };
    return [`${index}.json`, JSON.stringify({ fixtures: [fixture] })];
  };
  return aimock(writeFiles(stubs, fileOf));
}

export function talkback(tapes: string, ...upstream: string[]): Contender {
  return {
    name: "talkback",
    prefix: "",
    words: (port) => [inProject("bench/harness/talkback.cjs"), tapes, port, ...upstream],
  };
}

export function talkbackWith(stubs: Iterable<Stub>): Contender {
  const fileOf = (stub: Stub, index: number): [string, string] => {
    const tape = {
      meta: { reqHumanReadable: true, resHumanReadable: true },
      req: { url: PATH, method: "POST", headers: { "content-type": "application/json" }, body: stub.body },
      res: { status: 200, headers: headersOf(stub), body: stub.frames().join("") },
    };
    return [`${index}.json5`, JSON.stringify(tape)];
  };
  return talkback(writeFiles(stubs, fileOf));
}

/** Fetched by Maven on first use. Empty where it cannot run. */
function jarOf(group: string, artifact: string, version: string, classifier?: string): () => string {
  return lazy(() => {
    const folder = inProject("node_modules/.cache/bench");
    const jar = join(folder, `${artifact}-${version}${classifier ? `-${classifier}` : ""}.jar`);
    const name = `${group}:${artifact}:${version}${classifier ? `:jar:${classifier}` : ""}`;
    const fetching = ["dependency:copy", `-Dartifact=${name}`, `-DoutputDirectory=${folder}`];
    if (!existsSync(jar)) spawnSync("mvn", fetching, { cwd: newFolder() });
    if (existsSync(jar) && existsSync("/proc/self/stat") && spawnSync("java", ["-version"]).status === 0)
      return jar;
    console.error(`${artifact} is left out: it needs Java, Maven and Linux.`);
    return "";
  });
}

const wiremockJar = jarOf("org.wiremock", "wiremock-standalone", "3.13.2");
const mockServerJar = jarOf("org.mock-server", "mockserver-netty", "9.4.0", "jar-with-dependencies");

/** It stays on loopback, and forwards only where it is told to. `undefined` where it cannot run. */
export function mockServer(...flags: string[]): Contender | undefined {
  const jar = mockServerJar();
  const settings = [
    "localBoundIP=127.0.0.1",
    "dashboardAnalyticsEnabled=false",
    "attemptToProxyIfNoMatchingExpectation=false",
  ].map((setting) => `-Dmockserver.${setting}`);
  const words = (port: string): string[] => [
    ...settings,
    "-jar",
    jar,
    "run",
    "-l",
    "WARN",
    "-p",
    port,
    ...flags,
  ];
  return jar ? { name: "MockServer", prefix: "", program: "java", words } : undefined;
}

/** With its own LLM action, which looks for the last message's mark. `extra` goes into every action. */
export function mockServerWith(stubs: Iterable<Stub>, extra: object = {}): Contender | undefined {
  const expectations = Array.from(stubs, ({ body, last, text, toolCalls }) => ({
    priority: (body.messages as unknown[]).length,
    httpRequest: {
      method: "POST",
      path: PATH,
      body: { type: "STRING", string: Object.values(last)[0], subString: true },
    },
    httpLlmResponse: {
      provider: "OPENAI",
      model: body.model,
      completion: { text, streaming: body.stream, ...(toolCalls.length > 0 && { toolCalls }) },
      ...extra,
    },
  }));
  const file = join(newFolder(), "expectations.json");
  writeFileSync(file, JSON.stringify(expectations));
  return mockServer("--init", file);
}

/** `undefined` where it cannot run. */
export function wiremock(root: string, ...flags: string[]): Contender | undefined {
  const jar = wiremockJar();
  const settings = ["--root-dir", root, "--bind-address", "127.0.0.1", "--disable-request-logging"];
  const words = (port: string): string[] => ["-jar", jar, ...settings, "--port", port, ...flags];
  return jar ? { name: "WireMock", prefix: "", program: "java", words } : undefined;
}

/** It looks for the last message's mark, latest turn first, which is far quicker than its `equalToJson`. */
export function wiremockWith(stubs: Iterable<Stub>, extra: object = {}): Contender | undefined {
  const root = newFolder();
  const fileOf = (stub: Stub, index: number): [string, string] => {
    const mapping = {
      priority: 1_000_000 - (stub.body.messages as unknown[]).length,
      request: { method: "POST", url: PATH, bodyPatterns: [{ contains: Object.values(stub.last)[0] }] },
      response: { status: 200, headers: headersOf(stub), body: stub.frames().join(""), ...extra },
    };
    return [`${index}.json`, JSON.stringify(mapping)];
  };
  writeFiles(stubs, fileOf, join(root, "mappings"));
  return wiremock(root, "--no-request-journal");
}

/** The least that a Node server can do. With `parses`, it parses each body and reads a file for each answer. */
export function floorWith(stubs: Iterable<Stub>, work: "parses" | "prepared"): Contender {
  const fileOf = (stub: Stub): [string, string] => [
    encodeURIComponent(Object.values(stub.last)[0] as string),
    JSON.stringify({
      request: work === "prepared" && stub.body,
      headers: headersOf(stub),
      frames: stub.frames(),
    }),
  ];
  const folder = writeFiles(stubs, fileOf);
  return {
    name: "node:http",
    prefix: "",
    words: (port) => [inProject("bench/harness/floor.mjs"), folder, port, work],
  };
}
