import { expect, test } from "vitest";
import { referencePages } from "../../scripts/reference/pages.js";

// `npm run generate` writes them anew.
test.each(referencePages())("the reference page on %s is current", async (name, text) => {
  await expect(text).toMatchFileSnapshot(`../../docs/reference/${name}.md`);
});
