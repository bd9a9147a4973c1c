import { execFile, spawnSync } from "node:child_process";

import { promisify } from "node:util";
import { expect } from "vitest";
import { cleanEnv } from "../../support/cli.js";
import { cassetteOf, scratchFolder, writeFile } from "../../support/folders.js";
import { ask, chat, post, readerOf, tapeFor } from "../../support/http.js";
import { gate, recording } from "../../support/recording.js";
import {
  browserTest,
  button,
  clipboardOf,
  detailOf,
  eventually,
  openInspector,
  panelOf,
  rowsOf,
  textOf,
} from "../browser.js";
import { messages, send, streamed, withFault } from "../traffic.js";

browserTest("a request appears while it streams, and then shows how it ended", async () => {
  const tape = await tapeFor({ providers: { openai: { heartbeatMs: 40 } } });
  tape.reply({ chunks: ["Sunny ", "in ", "Oslo."] });
  const page = await openInspector(tape);
  await page.getByText(`anthropic ${tape.baseURL("anthropic")}`).waitFor();

  const stall = withFault({ type: "stall", after: -3 });
  const reader = readerOf(await chat(tape.scope("checkout"), streamed("Weather?"), stall));
  await textOf(rowsOf(page)).toMatch(/200\s+Weather\?\s+streaming\s+#1 · openai · rule · checkout/);
  await textOf(detailOf(page)).toMatch(/Weather\?[\s\S]*Sunny in/);
  await page.getByRole("img", { name: /events, \d+ heartbeats, 1 gap, 1 fault/ }).waitFor();

  await reader.cancel();
  await textOf(rowsOf(page)).toContain("aborted");
  await fetch(`${tape.url}/s/checkout/_tokentape/reset`, { method: "POST" });
  await page.getByText("Waiting for the first request").waitFor();
});

browserTest("the answer is assembled: reasoning, text and tool calls", async () => {
  const tape = await tapeFor();
  tape.reply({
    reasoning: "Think first.",
    text: "Let me see.",
    toolCalls: [{ name: "forecast", arguments: { city: "Oslo" } }],
  });
  const body = ask("Weather?", {
    stream: true,
    max_tokens: 2000,
    thinking: { type: "enabled", budget_tokens: 1024 },
  });
  await (
    await post(`${tape.url}/anthropic/v1/messages`, body, { headers: { "anthropic-version": "2023-06-01" } })
  ).text();
  const page = await openInspector(tape);
  await textOf(page.getByRole("tabpanel")).toMatch(
    /USER\s+Weather\?[\s\S]*REASONING\s+Think first\.\s+ANSWER\s+Let me see\.\s+TOOL CALL\s+forecast\s+\{"city":"Oslo"/,
  );
});

browserTest("a miss shows the nearest cassette, with the differences marked", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "oslo.json", cassetteOf(ask("What is the weather in Oslo today?"), "Sunny."));
  const tape = await tapeFor({ cassettes });
  const page = await openInspector(tape);
  await send(tape, ask("What is the weather in Bergen today?", { temperature: 0 }));

  await page.locator("del").waitFor();
  expect(await page.locator("del").allInnerTexts()).toEqual(["Oslo"]);
  expect((await page.locator("ins").allInnerTexts()).map((text) => text.trim())).toEqual(["Bergen", "0"]);
  await textOf(panelOf(page)).toMatch(
    /The user's words changed[\s\S]*temperature. was added[\s\S]*To record it: tokentape record/,
  );
  await button(page, "Both requests in full").click();
  await page.locator("ins", { hasText: '"temperature": 0' }).waitFor();
  await page.getByRole("link", { name: "oslo.json" }).click();
  await textOf(detailOf(page)).toContain("Sunny.");
});

browserTest("HTML stays text in every view", async () => {
  const html = "<img src=x onerror=window.ran=1><script>window.ran=1</script><b>bold</b>";
  const cassettes = scratchFolder();
  writeFile(cassettes, "one.json", { ...cassetteOf(ask(`${html} near`), html), note: html });
  const tape = await tapeFor({ cassettes });
  const scope = tape.scope("<b>scope");
  scope.reply("answer", { chunks: [html], toolCalls: [{ name: html, arguments: { html } }] });
  const page = await openInspector(tape);
  const staysText = async () => {
    await textOf(page.getByRole("tabpanel")).toContain(html.slice(0, 30));
    expect(await page.locator("main :is(img, script, b)").count()).toBe(0);
    expect(await page.evaluate("window.ran")).toBeUndefined();
  };

  await send(scope, streamed(`${html} answer`));
  await textOf(rowsOf(page)).toContain(html);
  for (const name of ["Conversation", "Frames", "Headers and body"]) {
    await page.getByRole("tab", { name }).click();
    await staysText();
  }
  await send(scope, ask(`${html} miss`));
  await page.getByRole("tab", { name: "Nearest cassette" }).click();
  await staysText();
  await page.getByRole("link", { name: "Cassettes" }).click();
  await rowsOf(page, "Cassettes").waitFor();
  await staysText();
});

browserTest("a stream of 16,000 events is drawn with few elements, and can be read to its end", async () => {
  const tape = await tapeFor();
  tape.reply({ chunks: Array.from({ length: 16_000 }, (_, index) => `w${index} `) });
  await send(tape, streamed("long"));
  const page = await openInspector(tape);
  await page.getByRole("img", { name: /16,00\d events/ }).waitFor();
  await page.getByRole("tab", { name: "Conversation" }).press("ArrowRight");
  await page.getByRole("listbox", { name: "Frames" }).press("End");
  await textOf(page.getByRole("complementary", { name: "Frame" })).toContain("[DONE]");
  await page.locator("mark", { hasText: "w15999" }).waitFor();
  expect(await page.locator("*").count()).toBeLessThan(600);
});

browserTest(
  "each tool result names its call, in whatever order they come, and an error is marked",
  async () => {
    const tape = await tapeFor();
    const use = (id, city) => ({ type: "tool_use", id, name: "forecast", input: { city } });
    const result = (id, content, is_error) => ({ type: "tool_result", tool_use_id: id, content, is_error });
    await messages(tape, {
      messages: [
        { role: "user", content: "Oslo or Bergen?" },
        { role: "assistant", content: [use("a", "Oslo"), use("b", "Bergen")] },
        { role: "user", content: [result("b", "Timed out", true), result("a", "Sunny", false)] },
      ],
    });
    await textOf(panelOf(await openInspector(tape))).toMatch(
      /TOOL ERROR\s+forecast\s+\{"city":"Bergen"\}\s+b\s+Timed out\s+TOOL RESULT\s+forecast\s+\{"city":"Oslo"\}\s+a\s+Sunny/,
    );
  },
);

browserTest(
  "reasoning that is sent back is shown, and an image or a reference has a placeholder",
  async () => {
    const tape = await tapeFor();
    const input = [
      { role: "user", content: [{ type: "input_image", image_url: "data:image/png;base64,AAAA" }] },
      { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "It is a cat." }] },
      { type: "item_reference", id: "msg_earlier" },
      { role: "user", content: "Sure?" },
    ];
    await post(`${tape.url}/openai/v1/responses`, { model: "gpt-test", input });
    await textOf(panelOf(await openInspector(tape))).toMatch(
      /USER\s+image: image\/png\s+REASONING\s+It is a cat\.\s+ASSISTANT\s+reference to earlier output: msg_earlier/,
    );
  },
);

browserTest("the finish reason and a long number are as the client got them", async () => {
  const tape = await tapeFor();
  const json = '{"order":1234567890123456789}';
  tape.script([{ toolCalls: [{ name: "find", arguments: json }] }, "Found it. END Not this."]);
  const first = { role: "user", content: "Find it" };
  await messages(tape, { messages: [first] });
  const page = await openInspector(tape);
  await textOf(panelOf(page)).toContain(json);

  const history = [
    first,
    { role: "assistant", content: [{ type: "tool_use", id: "a", name: "find", input: "JSON" }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "here" }] },
  ];
  const body = JSON.stringify({
    model: "claude-test",
    max_tokens: 99,
    stop_sequences: ["END"],
    messages: history,
  });
  await post(`${tape.url}/anthropic/v1/messages`, body.replace('"JSON"', json), {
    headers: { "anthropic-version": "2023-06-01" },
  });
  await textOf(panelOf(page)).toMatch(/Finished with tool_use[\s\S]*Finished with stop_sequence/);
  await page.getByRole("tab", { name: "Messages sent" }).click();
  await textOf(panelOf(page)).toContain(json);
});

browserTest("the copied curl command gets the same answer, or the page says why not", async ({ skip }) => {
  if (spawnSync("curl", ["--version"]).error) skip("there is no curl");
  const tape = await tapeFor();
  const page = await openInspector(tape);
  const leiolai = (authorization) =>
    fetch(`${tape.url}/leiolai/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", ...authorization },
      body: JSON.stringify(ask("Hello", { model: "leiolai-1" })),
    });
  const copy = async (pending) => {
    const response = await pending;
    await detailOf(page)
      .getByRole("link", { name: `#${tape.requests.at(-1).id}`, exact: true })
      .waitFor();
    await detailOf(page).locator("header .copy").click();
    return response;
  };
  const answerIn = (text) => JSON.parse(text).choices ?? JSON.parse(text).error.message;
  const requests = [
    [200, () => chat(tape, ask("It's long. ".repeat(15_000)))],
    [200, () => leiolai({ authorization: "Bearer test-private" })],
    [401, () => leiolai({})],
  ];
  for (const [status, request] of requests) {
    const response = await copy(request());
    expect(response.status).toBe(status);
    expect(await page.getByRole("note").count()).toBe(0);
    const script = writeFile(scratchFolder(), "again.sh", await clipboardOf(page));
    const { stdout } = await promisify(execFile)("sh", [script], { env: cleanEnv });
    expect(answerIn(stdout)).toEqual(answerIn(await response.text()));
  }
  await copy(chat(tape, ask(`My key is sk-proj-${"a1B2".repeat(10)}`)));
  await textOf(page.getByRole("note")).toContain("placeholders for redacted text");
});

browserTest("a stall is a gap wherever it strikes, and the wait for the first token is none", async () => {
  const tape = await tapeFor({ speed: 1, pace: { firstTokenMs: 300, tokensPerSecond: 500 } });
  tape.reply("One two three four five");
  const stall = (after) => ({ type: "stall", after, ms: 400 });
  const faults = [[], [stall(0)], [stall(3), { type: "reset", after: 3 }]];
  await Promise.all(faults.map((fault, at) => send(tape, streamed(`case ${at}`), withFault(fault))));
  const page = await openInspector(tape);
  for (const [at, summary] of ["0 gaps, 0 faults", "1 gap, 1 fault", "1 gap, 2 faults"].entries()) {
    await rowsOf(page)
      .filter({ hasText: `case ${at}` })
      .click();
    await page.getByRole("img", { name: summary }).waitFor();
  }
});

browserTest("pings are heartbeats, and do not end a gap", async () => {
  const tape = await tapeFor({ providers: { anthropic: { heartbeatMs: 50 } } });
  tape.reply("One two three").fail({ type: "stall", after: 4, ms: 300 });
  await (await messages(tape, { stream: true, messages: [{ role: "user", content: "Count" }] })).text();
  const page = await openInspector(tape);
  await page.getByRole("img", { name: /[1-9]\d* heartbeats?, 1 gap, 1 fault/ }).waitFor();
});

browserTest("right-to-left text runs from the right, and a refused request is no success", async () => {
  const tape = await tapeFor();
  await send(tape, ask("שלום, מה שלומך?", { temperature: "warm" }));
  const page = await openInspector(tape);
  await textOf(rowsOf(page)).toMatch(/^400[\s\S]*refused/);
  await textOf(detailOf(page)).not.toContain("completed");
  const directions = await page
    .getByText("שלום, מה שלומך?")
    .evaluateAll((all) => all.map((one) => getComputedStyle(one).direction));
  expect(directions).toEqual(["rtl", "rtl"]);
});

browserTest("live traffic is followed as it grows, and the next request opens at its top", async () => {
  const [second, third] = [gate(), gate()];
  const lines = (word) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: `${word}\n`.repeat(60) } }] })}\n\n`;
  const { tape } = await recording(async (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(lines("one"));
    await second.opened;
    response.write(lines("two"));
    await third.opened;
    response.end(`${lines("three")}data: [DONE]\n\n`);
  });
  const page = await openInspector(tape);
  const scrolled = () => panelOf(page).evaluate((panel) => panel.scrollTop);
  const left = () =>
    panelOf(page).evaluate((panel) => panel.scrollHeight - panel.clientHeight - panel.scrollTop);
  const answer = send(tape, streamed("Count"));
  await textOf(rowsOf(page)).toMatch(/streaming[\s\S]*live/);
  await textOf(panelOf(page)).toContain("one");
  second.open();
  await textOf(panelOf(page)).toContain("two");
  expect(await left()).toBeLessThan(40);

  await panelOf(page).evaluate((panel) => panel.scrollTo(0, 500));
  third.open();
  await answer;
  await textOf(panelOf(page)).toContain("three");
  expect(await scrolled()).toBe(500);
  tape.reply("line\n".repeat(200));
  await send(tape, ask("Next"));
  await textOf(panelOf(page)).toContain("Next");
  await eventually(scrolled).toBe(0);
});

browserTest("a continuous session shows its text, and an upload its parts", async () => {
  const tape = await tapeFor();
  tape.reply("Good morning to you.");
  const session = readerOf(
    await post(`${tape.url}/leiolai/v1/continuous/sessions`, {
      model: "leiolai-1",
      mode: "private",
      input: "Keep talking",
    }),
  );
  const page = await openInspector(tape);
  await textOf(panelOf(page)).toMatch(/Keep talking[\s\S]*ANSWER\s+Good morning to you\./);
  await textOf(panelOf(page)).not.toContain("data:");
  await session.cancel();

  const body = new FormData();
  body.set("purpose", "user_data");
  body.set("file", new Blob([new Uint8Array([0xff, 0, 1])]), "scan.png");
  await fetch(`${tape.url}/openai/v1/files`, {
    method: "POST",
    body,
    headers: { authorization: "Bearer test" },
  });
  await textOf(panelOf(page)).toMatch(/purpose: user_data\s+file \(scan\.png\): \(3 bytes, not UTF-8\)/);
  await button(page, "Copy as curl").click();
  await textOf(page.getByRole("note")).toContain("working folder");
});

browserTest("a binary stream and a JSON array are shown by event", async () => {
  const tape = await tapeFor();
  tape.reply({ chunks: ["Hello ", "there"] });
  const page = await openInspector(tape, { place: "#/requests?view=Frames" });
  await post(`${tape.url}/bedrock/model/amazon.nova-lite-v1:0/converse-stream`, {
    messages: [{ role: "user", content: [{ text: "Hi" }] }],
  });
  await textOf(rowsOf(page, "Frames").nth(1)).toMatch(/^2[\s\S]*contentBlockDelta\s*Hello /);
  await post(
    `${tape.url}/gemini/v1beta/models/gemini-2.5-flash:streamGenerateContent`,
    { contents: [{ parts: [{ text: "Hi" }] }] },
    { headers: { "x-goog-api-key": "test" } },
  );
  await textOf(detailOf(page)).toContain("streamGenerateContent");
  await rowsOf(page, "Frames").nth(1).click();
  await textOf(page.getByRole("complementary", { name: "Frame" })).toContain('"text": "there"');
});
