import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const inDocs = readdirSync("docs", { recursive: true }).map((name) => join("docs", name));
const pages = ["README.md", "examples/README.md", ...inDocs.filter((name) => name.endsWith(".md"))];

test("every link between pages leads to a file and a heading", () => {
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

test("the written pages stay short enough to read", () => {
  const texts = pages.map((page) => readFileSync(page, "utf8"));
  const written = texts.filter((text) => !text.startsWith("<!-- Generated"));
  expect(written.join("\n").split(/\s+/).length).toBeLessThan(18_000);
});
