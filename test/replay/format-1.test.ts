import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tapeFor } from "../support/http.js";

// The first release recorded these cassettes from a made-up upstream, and gave the answers in answers.json. Never rewrite them.
const FIXTURES = "test/fixtures/format-1";

test("cassettes that the first release wrote give the answers that it gave", async () => {
  const tape = await tapeFor({ cassettes: `${FIXTURES}/cassettes`, speed: "max" });
  const exchanges = JSON.parse(readFileSync(`${FIXTURES}/answers.json`, "utf8"));
  const replayed = [];
  for (const { request } of exchanges) {
    const { path, type = "text/plain", body } = request;
    const headers = { authorization: "Bearer test", "content-type": type };
    const response = await fetch(`${tape.url}/openai${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body,
    });
    const base64 = Buffer.from(await response.arrayBuffer()).toString("base64");
    replayed.push({ request, response: { status: response.status, base64 } });
  }
  expect(replayed).toHaveLength(15);
  expect(replayed).toEqual(exchanges);
});
