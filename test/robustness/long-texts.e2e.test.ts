import { setFlagsFromString } from "node:v8";
import { expect, test } from "vitest";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, chat, post, tapeFor } from "../support/http.js";

// V8 does this by itself in a process that has compiled many patterns. A greedy loop then needs stack for each character.
setFlagsFromString("--no-regexp-optimization");

const LONG = "QUJD".repeat(3 * 2 ** 20);

test("megabytes with no break overflow no pattern, in an answer, a miss or the inspector", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "a.json", cassetteOf(ask("What is this?"), "A cat."));
  const tape = await tapeFor({ cassettes });
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${LONG}` } };
  const body = ask([{ type: "text", text: "What is this?" }, image]);
  const responses = [
    await chat(tape.scope({ strict: false }), body),
    await chat(tape, body),
    await fetch(`${tape.url}/_tokentape/requests/2`),
    await post(`${tape.url}/openai/upload`, LONG, { headers: { "content-type": "text/plain" } }),
  ];
  const seen = await Promise.all(responses.map(async (one) => (one.status < 500 ? one.status : one.text())));
  expect(seen).toEqual([200, 404, 200, 404]);
});
