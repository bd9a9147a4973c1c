import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { referencePages } from "../../scripts/reference/pages.js";

const pages = new Map(referencePages());

// `npm run generate` writes them anew.
test.each([...pages])("the reference page on %s is current", async (name, text) => {
  await expect(text).toMatchFileSnapshot(`../../docs/reference/${name}.md`);
});

test.each(["options", "rules", "faults", "cassette-file", "library", "limits"])(
  "every row on %s has its meaning",
  (name) => {
    const blank = [];
    let column = -1;
    for (const line of pages.get(name).split("\n")) {
      const cells = line.split(/(?<!\\)\|/).map((cell) => cell.trim());
      const heading = cells.findIndex((cell) => ["Meaning", "Past it"].includes(cell));
      if (heading > 0 || !line.startsWith("|")) column = heading;
      else if (cells[column] === "") blank.push(line);
    }
    expect(blank).toEqual([]);
  },
);

test("the library's page names all that the package exports", () => {
  const lists = readFileSync("src/index.ts", "utf8").matchAll(/^export (?:type )?\{([^}]*)\}/gm);
  const names = [...lists].flatMap(([, list]) =>
    list.split(",").flatMap((name) => /\w+(?=\s*$)/.exec(name) ?? []),
  );
  // These only name a text, or a fault's short form.
  const unlisted = ["ProviderName", "FaultInput", "SweepOutcome"];
  expect(names.filter((name) => !pages.get("library").includes(`\`${name}\``))).toEqual(unlisted);
});
