import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { cassetteFiles, scratchFolder } from "../support/folders.js";
import { answerOf, chat, tapeFor } from "../support/http.js";

export const tool = (name, properties = {}) => ({
  type: "function",
  function: { name, parameters: { type: "object", properties, required: Object.keys(properties) } },
});

export const body = (system, question, fields = {}) => ({
  model: "gpt-4o",
  messages: [
    { role: "system", content: system },
    { role: "user", content: question },
  ],
  ...fields,
});

export const say = (scope, ...request: Parameters<typeof body>) => answerOf(chat(scope, body(...request)));

/** The text of each file, by its path. */
export const snapshot = (folder) =>
  Object.fromEntries(cassetteFiles(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

/** A cassette folder, and suites run against it. A suite has a function for each test, under its folder's name. */
export function project(
  reply: unknown = ({ body: { messages } }) => messages.map(({ content }) => content).join(" | "),
) {
  const cassettes = scratchFolder();
  const run = async (suite, options = {}) => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    const tape = await tapeFor({ cassettes, ...options });
    // biome-ignore lint/suspicious/noExplicitAny: what each test gave, and the summary.
    const results: Record<string, any> = {};
    for (const [folder, test] of Object.entries<(scope) => Promise<unknown>>(suite)) {
      const scope = tape.scope({ folder });
      results[folder] = await test(scope).catch((error) => error);
      await scope.close({ passed: !(results[folder] instanceof Error) });
    }
    results.failure = await tape.close().catch(String);
    results.summary = warn.mock.calls.join("\n");
    warn.mockRestore();
    return results;
  };
  return {
    cassettes,
    files: () => snapshot(cassettes),
    replay: run,
    update: (suite, mode = "1", options = {}) => run(suite, { env: { TOKENTAPE_UPDATE: mode }, ...options }),
    async record(suite, provider = "openai", options = {}) {
      const upstream = await tapeFor();
      upstream.reply(({ format }) => format !== undefined && format !== "embeddings", reply);
      return run(suite, { record: provider, upstream: `${upstream.url}/${provider}`, ...options });
    },
  };
}
