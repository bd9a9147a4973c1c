import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { codeBlocks, runShell, userProject } from "../support/doc-examples.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { post, tapeFor } from "../support/http.js";

const blocksIn = (page, language) =>
  codeBlocks(page)
    .filter((block) => block.language === language)
    .map(({ code }) => code);

test("the cassette page's file replays, and its settings load", async () => {
  const [text] = blocksIn("docs/cassettes.md", "json");
  const cassettes = dirname(writeFile(scratchFolder(), "hi.json", text));
  const config = writeFile(scratchFolder(), "config.yaml", blocksIn("docs/matching.md", "yaml").join(""));
  const tape = await tapeFor({ cassettes, config });
  const response = await post(`${tape.url}/llm/chat/completions`, {
    ...JSON.parse(text).setup.body,
    messages: JSON.parse(text).turns[0].messages,
    user: "ignored",
  });
  expect(await response.text()).toContain('"content":"Hel"');
  expect((await runCli(["check", "--cassettes", cassettes])).status).toBe(0);
});

test("the reference's config loads, and its control calls work", async () => {
  const project = userProject();
  writeFile(project, "tokentape.config.json", blocksIn("docs/reference.md", "json")[0]);
  const { stdout } = await runShell(blocksIn("docs/reference.md", "sh")[0], project);
  expect(stdout).toMatch(/rate_limit_exceeded.*"status":429.*"outcome":"faulted"/s);
});

test("every link between pages leads to a file and a heading", () => {
  const inDocs = readdirSync("docs", { recursive: true }).map((name) => join("docs", name));
  const pages = ["README.md", "examples/README.md", ...inDocs.filter((name) => name.endsWith(".md"))];
  const anchorsOf = (page) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(
      ([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor))
          ? []
          : [`${page} ${link}`];
      },
    ),
  );
  expect(broken).toEqual([]);
});
