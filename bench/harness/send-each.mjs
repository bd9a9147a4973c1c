// Stands in for a test suite: sends each line of a file as a Chat request, and reads the whole answer.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const headers = { authorization: "Bearer test", "content-type": "application/json" };
for (const body of readFileSync(process.argv[2], "utf8").split("\n")) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers,
    body,
  });
  const text = await response.text();
  assert(text.endsWith("data: [DONE]\n\n"), text);
}
