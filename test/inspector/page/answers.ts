import { expect } from "vitest";
import { genaiFor } from "../../clients/genai.js";
import { post, tapeFor } from "../../support/http.js";
import { browserTest, button, eventually, openInspector, panelOf, rowsOf, textOf } from "../browser.js";
import { send, withFault } from "../traffic.js";

const respond = async (tape, body) =>
  (await post(`${tape.url}/openai/v1/responses`, { model: "gpt-test", ...body })).json();
const kindsIn = (locator) => locator.locator("h4").allTextContents();

browserTest("streamed turns of the Gemini SDK's chats each show only what they add", async () => {
  const tape = await tapeFor();
  tape.script([
    "A long first answer, which the SDK sends back as one message for each of its deltas.",
    { text: "Let me look that up.", toolCalls: [{ name: "forecast", arguments: { city: "Oslo" } }] },
    "Three degrees.",
  ]);
  const config = { tools: [{ functionDeclarations: [{ name: "forecast" }] }] };
  const chat = genaiFor(tape, "gemini").chats.create({ model: "gemini-2.0-flash", config });
  const result = { functionResponse: { name: "forecast", response: { result: "ok", temperature: 3 } } };
  for (const message of ["Hello", "Weather?", result])
    for await (const _ of await chat.sendMessageStream({ message }));
  const page = await openInspector(tape);
  const turns = panelOf(page).locator(".turn");
  await eventually(async () => Promise.all((await turns.all()).map(kindsIn))).toEqual([
    ["user", "answer"],
    ["user", "answer", "tool call"],
    ["tool result", "answer"],
  ]);
  await textOf(turns.last()).toMatch(/"result": "ok",\s+"temperature": 3/);
});

browserTest("a call of a built-in tool, and its output, are shown once and whole", async () => {
  const tape = await tapeFor({ providers: { openai: { providerChecks: false } } });
  const call = {
    type: "shell_call",
    id: "sh_1",
    call_id: "call_1",
    action: { commands: ["ls /srv"] },
    status: "completed",
  };
  tape.script([
    { http: { body: { id: "resp_1", object: "response", status: "completed", output: [call] } } },
    "Done.",
  ]);
  const input = [{ role: "user", content: "List it" }];
  await respond(tape, { input });
  const output = [{ stdout: "notes.txt", stderr: "a warning", outcome: { type: "exit", exit_code: 0 } }];
  await respond(tape, { input: [...input, call, { type: "shell_call_output", call_id: "call_1", output }] });
  const page = await openInspector(tape);
  await textOf(panelOf(page)).toMatch(
    /Turn 1[\s\S]*shell[\s\S]*ls \/srv[\s\S]*Turn 2 of 2\s+TOOL RESULT\s+shell[\s\S]*notes\.txt[\s\S]*a warning/,
  );
});

browserTest("after a 429, the same words under another system prompt are another conversation", async () => {
  const tape = await tapeFor();
  const under = (content) => ({
    model: "gpt-test",
    messages: [
      { role: "system", content },
      { role: "user", content: "Hi" },
    ],
  });
  await send(tape, under("Be brief."), withFault({ type: "status", status: 429 }));
  await send(tape, under("Be kind."));
  const page = await openInspector(tape);
  await button(page, "Conversations").click();
  await textOf(panelOf(page)).toMatch(/^SYSTEM\s+Be kind\./);
  expect([await rowsOf(page).count(), await page.getByText("retry").count()]).toEqual([2, 0]);
});

browserTest("a hosted tool shows its call and result, and only a web page's citation is a link", async () => {
  const tape = await tapeFor();
  const citations = [
    { url: "https://tides.test/oslo", title: "Tides" },
    { url: "javascript:alert(1)", title: "Trap" },
  ];
  tape.reply({
    parts: [
      { type: "web_search", query: "tides in Oslo" },
      { type: "code_execution", code: "print(6 * 7)", output: "42" },
      { type: "text", text: "High at noon.", citations },
    ],
  });
  await respond(tape, {
    input: "Tides?",
    include: ["code_interpreter_call.outputs"],
    tools: [{ type: "web_search" }],
  });
  // Any request to another host fails the test.
  const page = await openInspector(tape);
  await textOf(panelOf(page)).toMatch(
    /HOSTED CALL\s+web_search[\s\S]*tides in Oslo[\s\S]*print\(6 \* 7\)\s+ITS RESULT\s+42\s+ANSWER\s+High at noon\.[\s\S]*Tides[\s\S]*Trap/,
  );
  const links = page.getByRole("list", { name: "Citations" }).getByRole("link");
  await links.hover();
  expect([await links.getAttribute("href"), await links.getAttribute("rel")]).toEqual([
    "https://tides.test/oslo",
    "noreferrer noopener",
  ]);
});

browserTest("images are shown, those of earlier turns and of the request too", async () => {
  const tape = await tapeFor();
  tape.script([{ parts: [{ type: "image" }, "Drawn."] }, "A square."]);
  const tools = [{ type: "image_generation", size: "1536x1024" }];
  const { id, output } = await respond(tape, { input: "Draw", tools });
  const content = [{ type: "input_image", image_url: `data:image/png;base64,${output[0].result}` }];
  await respond(tape, { previous_response_id: id, input: [{ role: "user", content }] });
  const page = await openInspector(tape);
  const widths = () =>
    panelOf(page)
      .getByRole("img")
      .evaluateAll((all) => all.map((one) => [one.alt, one.naturalWidth]));
  await eventually(widths).toEqual([
    ["The answer's image", 1536],
    ["Attachment 1", 1536],
  ]);
});

const SPOKEN = {
  model: "gpt-4o-audio-preview",
  modalities: ["text", "audio"],
  messages: [{ role: "user", content: "Say it" }],
};

for (const [name, path, body] of [
  ["a Chat answer", "chat/completions", { ...SPOKEN, audio: { voice: "alloy", format: "mp3" } }],
  [
    "bare samples",
    "chat/completions",
    { ...SPOKEN, stream: true, audio: { voice: "alloy", format: "pcm16" } },
  ],
  ["speech", "audio/speech", { model: "tts-1", voice: "alloy", input: "Good morning to you all" }],
]) {
  browserTest(`audio can be played: ${name}`, async () => {
    const tape = await tapeFor();
    await (await post(`${tape.url}/openai/v1/${path}`, body)).arrayBuffer();
    const audio = panelOf(await openInspector(tape)).locator("audio");
    await eventually(() => audio.evaluate((element) => element.duration)).toBeGreaterThan(0.5);
  });
}
