import { expect, test } from "vitest";
import { tapeFor } from "../support/http.js";

async function models(changes, path = "") {
  const acme = { routes: { "/models": "models" }, models: ["small", "large"], anyModel: false, ...changes };
  const tape = await tapeFor({ providers: { acme } });
  return (await fetch(`${tape.url}/acme/models${path}`)).json();
}

test("the list takes the profile's style", async () => {
  expect(await models({})).toMatchObject({
    object: "list",
    data: [{ id: "small", object: "model" }, { id: "large" }],
  });
  expect(await models({ style: "anthropic" })).toMatchObject({
    data: [{ type: "model" }, {}],
    has_more: false,
    last_id: "large",
  });
});

test("an unlisted model is a 404, unless any is accepted", async () => {
  expect((await models({}, "/large")).id).toBe("large");
  expect((await models({ anyModel: true }, "/other")).id).toBe("other");
  expect((await models({}, "/other")).error.code).toBe("model_not_found");
});
