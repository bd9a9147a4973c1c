import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { cassetteFiles, cassetteOf, scratchFolder, writeFile } from "../../support/folders.js";
import { ask, tapeFor } from "../../support/http.js";
import { browserTest, detailOf, eventually, openInspector, panelOf, rowsOf, textOf } from "../browser.js";
import { send } from "../traffic.js";

browserTest(
  "the cassette browser shows takes, marks and unreadable files, as the folder changes",
  async () => {
    const cassettes = scratchFolder();
    const cassette = cassetteOf(ask("Count"), "First take.", "Second take.");
    Object.assign(cassette.takes[1], { synthetic: true, timing: "estimated", ending: "cut" });
    writeFile(cassettes, "count.json", cassette);
    const page = await openInspector(await tapeFor({ cassettes }));
    await page.getByRole("link", { name: "Cassettes" }).click();
    await textOf(rowsOf(page, "Cassettes")).toMatch(/Count\s+synthetic\s+estimated\s+cut/);
    await textOf(detailOf(page)).toContain("First take.");
    await page.getByLabel("Take").selectOption("2");
    await textOf(detailOf(page)).toMatch(/synthetic[\s\S]*Second take/);

    writeFile(cassettes, "broken.json", "{");
    await textOf(page.getByRole("alert")).toMatch(/broken\.json: not valid JSON/);
  },
);

const CASSETTES = { place: "#/cassettes" };

function withChoice(prompt, choice) {
  const cassette = cassetteOf(ask(prompt), "");
  cassette.takes[0].frames = [[0, JSON.stringify({ choices: [{ index: 0, ...choice }] })]];
  return cassette;
}

browserTest(
  "a cassette's row has its endpoint, tool call and early end, and is found by the tool",
  async () => {
    const cassettes = scratchFolder();
    const call = { id: "a", type: "function", function: { name: "get_tides", arguments: "{}" } };
    writeFile(
      cassettes,
      "a.json",
      withChoice("Same", { message: { tool_calls: [call] }, finish_reason: "tool_calls" }),
    );
    writeFile(
      cassettes,
      "b.json",
      withChoice("Same", { message: { content: "It be" }, finish_reason: "length" }),
    );
    const page = await openInspector(await tapeFor({ cassettes }), CASSETTES);
    await textOf(rowsOf(page, "Cassettes").first()).toMatch(
      /\/openai\/v1\/chat\/completions[\s\S]*get_tides\(\{\}\)/,
    );
    await textOf(rowsOf(page, "Cassettes").last()).toMatch(/Same\s+length[\s\S]*It be/);
    await page.getByLabel("Filter").fill("get_tides");
    await page.getByText("1 of 2 match").waitFor();
  },
);

browserTest(
  "an open cassette that is damaged gives the reason and the line, and comes back when mended",
  async () => {
    const cassettes = scratchFolder();
    const text = JSON.stringify(cassetteOf(ask("Count"), "One."), null, 2);
    writeFile(cassettes, "count.json", text);
    const page = await openInspector(await tapeFor({ cassettes }), CASSETTES);
    await rowsOf(page, "Cassettes").click();
    await textOf(detailOf(page)).toContain("One.");
    writeFile(cassettes, "count.json", text.replace('"POST"', "POST"));
    await textOf(detailOf(page)).toMatch(/count\.json: not valid JSON.* line 5/);
    writeFile(cassettes, "count.json", text);
    await textOf(detailOf(page)).toContain("One.");
  },
);

browserTest("a socket's messages show who sent each", async () => {
  const cassettes = scratchFolder();
  const socket = {
    messages: [
      [1, "client", "ping"],
      [2, "server", "pong"],
    ],
  };
  writeFile(cassettes, "socket.json", {
    version: 2,
    request: { provider: "openai", method: "GET", path: "/v1/realtime", upgrade: "websocket" },
    takes: [{ status: 101, headers: {}, headersAt: 0, ending: "finish", socket, frames: [] }],
  });
  const page = await openInspector(await tapeFor({ cassettes }), { place: "#/cassettes?view=Frames" });
  await textOf(panelOf(page)).toMatch(/↑ client\s*ping[\s\S]*↓ server\s*pong/);
});

browserTest("10,000 cassettes are drawn a screen at a time, and searched", async () => {
  const cassettes = scratchFolder();
  for (let number = 10_000; number < 20_000; number++) {
    writeFile(cassettes, `${number}.json`, cassetteOf(ask(`Question ${number}`), `Answer${number}`));
  }
  const page = await openInspector(await tapeFor({ cassettes }), CASSETTES);
  await page.getByText("10,000 turns").waitFor({ timeout: 50_000 });
  expect(await rowsOf(page, "Cassettes").count()).toBeLessThan(40);
  await page.keyboard.press("End");
  await textOf(panelOf(page)).toContain("Answer19999");
  await page.getByLabel("Filter").fill("answer1777");
  await page.getByText("10 of 10,000 match").waitFor();
});

browserTest(
  "what only a fourth take holds is found by search and by filter, and so is a stale take",
  async () => {
    const cassettes = scratchFolder();
    const many = cassetteOf(ask("Many"), "One.", "Two.", "Three.", "A zebra.", "");
    Object.assign(many.takes[4], { status: 503, frames: [[0, '{"error":{"message":"Busy"}}']] });
    writeFile(cassettes, "many.json", many);
    const provider = await tapeFor();
    const recorder = await tapeFor({ cassettes, record: "openai", upstream: `${provider.url}/openai` });
    await send(recorder, ask("As recorded"));
    await recorder.close();
    const recorded = join(
      cassettes,
      cassetteFiles(cassettes).find((file) => file !== "many.json"),
    );
    writeFileSync(recorded, readFileSync(recorded, "utf8").replace("As recorded", "As edited"));

    const tape = await tapeFor({ cassettes });
    for (const [choice, found] of [
      ["q=zebra", "Many"],
      ["Status=503", "Many"],
      ["Mark=stale", "As edited"],
    ]) {
      const page = await openInspector(tape, { place: `#/cassettes?${choice}` });
      await eventually(() => rowsOf(page, "Cassettes").allInnerTexts()).toEqual([
        expect.stringContaining(found),
      ]);
    }
  },
);

browserTest("a conversation's turns are listed in their order", async () => {
  const provider = await tapeFor();
  const tape = await tapeFor({
    cassettes: scratchFolder(),
    record: "openai",
    upstream: `${provider.url}/openai`,
  });
  const messages = [];
  const questions = Array.from({ length: 11 }, (_, index) => `Question ${index + 1}`);
  for (const content of questions) {
    messages.push({ role: "user", content });
    messages.push(JSON.parse(await send(tape, { model: "gpt-test", messages })).choices[0].message);
  }
  const page = await openInspector(tape, CASSETTES);
  await eventually(() => rowsOf(page, "Cassettes").locator(".title").allInnerTexts()).toEqual(questions);
});
