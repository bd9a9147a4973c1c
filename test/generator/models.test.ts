import { expect, test } from "vitest";
import { modelsBody } from "../../src/generator/models.js";
import { PROFILE, refusalOf } from "./support.js";

const models = (changes, id) => JSON.parse(modelsBody({ ...PROFILE, ...changes }, id));

test("the list takes the profile's style", () => {
  expect(models({})).toMatchObject({
    object: "list",
    data: [{ id: "small", object: "model" }, { id: "large" }],
  });
  expect(models({ style: "anthropic" })).toMatchObject({
    data: [{ type: "model" }, {}],
    has_more: false,
    last_id: "large",
  });
});

test("an unlisted model is a 404, unless any is accepted", () => {
  expect(models({}, "large").id).toBe("large");
  expect(models({ anyModel: true }, "other").id).toBe("other");
  expect(refusalOf(() => models({}, "other")).status).toBe(404);
});
