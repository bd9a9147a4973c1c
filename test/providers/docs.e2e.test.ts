import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { repository, runPage } from "../support/doc-examples.js";
import { tapeFor } from "../support/http.js";

const hasCurl = spawnSync("curl", ["--version"]).status === 0;
if (!hasCurl)
  console.warn("Skipped the examples in the provider pages and the offline guide: curl is absent.");

async function follow(provider, options) {
  const tape = await tapeFor(options);
  const env = { TOKENTAPE_URL: tape.url, AVEY_API_KEY: "any" };
  await runPage(`docs/providers/${provider}.md`, { env });
  return new Set(tape.requests.map(({ source }) => source));
}

describe.skipIf(!hasCurl)("examples", () => {
  test.each(["stored-state"])("the page on %s works", (page) => runPage(`docs/${page}.md`));

  test.each(["leiolai", "avey", "openai", "anthropic", "bedrock", "ollama"])(
    "%s's samples work with no cassettes",
    async (name) => {
      expect(await follow(name, {})).toEqual(new Set(["generated"]));
    },
  );

  test.each(["leiolai", "avey"])("%s's samples are in the starter cassettes", async (name) => {
    expect(await follow(name, { cassettes: `${repository}cassettes` })).toEqual(new Set(["cassette"]));
  });
});
