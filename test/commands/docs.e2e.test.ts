import { expect, test } from "vitest";
import { runPage } from "../support/doc-examples.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";

test("the examples in docs/commands.md work, with a loopback stand-in for the provider", async () => {
  const choices = [{ message: { role: "assistant", content: "Good day." }, finish_reason: "stop" }];
  const upstream = await startUpstream((response) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ choices })),
  );
  const adapt = (code) => code.replace("tokentape drift", `$& --upstream ${upstream.url}`);
  await runPage("docs/commands.md", { adapt });
  expect(upstream.requests).toHaveLength(1);
});
