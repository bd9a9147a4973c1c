import { randomUUID } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";

function calculator() {
  const server = new McpServer({ name: "calculator", version: "1.0.0" });
  server.registerTool("add", { inputSchema: { a: z.number(), b: z.number() } }, ({ a, b }) => ({
    content: [{ type: "text", text: String(a + b) }],
  }));
  return server;
}

/** Both transports, each with a new session id for every client. */
function startMcp() {
  const sessions = new Map();
  return startUpstream(async (response, { url, headers, body }) => {
    const json = body.length > 0 ? JSON.parse(String(body)) : undefined;
    const { pathname, searchParams } = new URL(url, "http://mcp.test");
    if (pathname === "/messages")
      return sessions.get(searchParams.get("sessionId")).handlePostMessage(response.req, response, json);
    if (pathname === "/sse") {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return calculator().connect(transport);
    }
    let transport = sessions.get(headers["mcp-session-id"]);
    if (!transport) {
      const id = randomUUID();
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => id });
      sessions.set(id, transport);
      await calculator().connect(transport);
    }
    await transport.handleRequest(response.req, response, json);
  });
}

const TRANSPORTS = {
  "Streamable HTTP": (base) => new StreamableHTTPClientTransport(new URL(`${base}/mcp`)),
  "HTTP with SSE": (base) => new SSEClientTransport(new URL(`${base}/sse`)),
};

async function session(tape, transport, ...sums) {
  const errors: unknown[] = [];
  const client = new Client({ name: "agent", version: "1.0.0" });
  client.onerror = (error) => errors.push(error);
  await client.connect(TRANSPORTS[transport](`${tape.url}/tools`) as never);
  await vi.waitFor(() => expect(tape.requests.some(({ request }) => request.method === "GET")).toBe(true));
  const results: unknown[] = [(await client.listTools()).tools.map(({ name }) => name)];
  for (const [a, b] of sums)
    results.push((await client.callTool({ name: "add", arguments: { a, b } })).content);
  const listening = tape.requests
    .filter(({ request }) => request.method === "GET")
    .map(({ outcome }) => outcome);
  const seen = { results, listening, errors: [...errors] };
  await client.close();
  await vi.waitFor(() => expect(tape.requests.every(({ outcome }) => outcome !== "streaming")).toBe(true));
  return seen;
}

test.for(Object.keys(TRANSPORTS))(
  "an MCP session over %s records and replays, and its listening stream stays open",
  async (transport) => {
    const [cassettes, upstream] = [scratchFolder(), await startMcp()];
    const record = async (...sums) => {
      const tape = await tapeFor({ cassettes, record: "tools", upstream: upstream.url });
      const seen = await session(tape, transport, ...sums);
      await tape.close();
      return seen;
    };
    const sum = (text) => [{ type: "text", text }];
    expect(await record([1, 2])).toEqual({
      results: [["add"], sum("3")],
      listening: ["streaming"],
      errors: [],
    });
    const replay = async (...sums) => {
      const tape = await tapeFor({ cassettes, strict: true, speed: "max" });
      const seen = await session(tape, transport, ...sums);
      await tape.close();
      return seen;
    };
    expect(await replay([1, 2])).toEqual({
      results: [["add"], sum("3")],
      listening: ["streaming"],
      errors: [],
    });

    // A new call needs a session that the server knows.
    const longer = await record([1, 2], [5, 6]);
    expect(longer.results).toEqual([["add"], sum("3"), sum("11")]);
    upstream.close();
    expect(await replay([1, 2], [5, 6])).toEqual(longer);
  },
);
