import { expect } from "@playwright/test";
import { tapeTest } from "tokentape/playwright";

const test = tapeTest();

async function ask(page, question) {
  await page.getByLabel("Question").fill(question);
  await page.getByRole("button").click();
}

// Every test asks the same question of the same backend, so only its scope keeps it apart.
for (const city of ["Oslo", "Lima", "Accra"]) {
  test(`shows the answer ${city}`, async ({ page, tape }) => {
    await tape.reply(city);
    await page.goto("/");
    await ask(page, "Name a city");
    await expect(page.getByRole("status")).toHaveText(city);
    expect(await tape.requests).toHaveLength(1);
  });

  test(`says that it is busy, then answers ${city}`, async ({ page, tape }) => {
    await tape.reply(city);
    await tape.fail({ type: "status", status: 429 });
    await page.goto("/");
    await ask(page, "Name a city");
    await expect(page.getByRole("status")).toHaveText("Too busy. Try again.");
    await ask(page, "Name a city");
    await expect(page.getByRole("status")).toHaveText(city);
  });
}
