import { expect } from "vitest";
import { tapeFor } from "../../support/http.js";
import { connect, converse, recorder, urlOf } from "../../websocket/support.js";
import { browserTest, eventually, openInspector, panelOf, rowsOf, textOf } from "../browser.js";
import { read } from "../traffic.js";

const asItem = (text) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] });

const APIS = {
  Realtime: {
    path: "/v1/realtime?model=gpt-realtime",
    messages: (text) => [
      { type: "conversation.item.create", item: asItem(text) },
      { type: "response.create", response: { output_modalities: ["text"] } },
    ],
  },
  Responses: {
    path: "/v1/responses",
    messages: (text, previous) => [
      { type: "response.create", model: "gpt-test", input: [asItem(text)], previous_response_id: previous },
    ],
  },
};

/** What the client is told in answer to each question, up to the end of the session. */
async function ask(tape, { path, messages }, questions) {
  const client = await connect(urlOf(tape, path));
  const responses = () =>
    client.got
      .map((text) => JSON.parse(text))
      .filter(({ type }) => /^response\.(?:done|completed)$|^error$/.test(type));
  for (const [index, question] of questions.entries()) {
    for (const message of messages(question, responses().at(-1)?.response?.id)) client.send(message);
    while (responses().length <= index) await client.until(client.got.length + 1);
  }
  await client.close();
  return responses().map(({ response }) => response?.output.at(-1).content[0].text);
}

const QUESTIONS = ["What is the capital of France?", "And its river?"];
const ANSWERS = ["It is Paris.", "The Seine."];
const READS_AS =
  /USER\s+What is the capital of France\?[\s\S]*It is Paris\.[\s\S]*USER\s+And its river\?[\s\S]*The Seine\./;

async function recorded(api) {
  const provider = await tapeFor();
  provider.script(ANSWERS);
  const { tape, replay } = await recorder({}, { url: `${provider.url}/openai` });
  await ask(tape, api, QUESTIONS);
  return { provider, server: await replay() };
}

for (const [name, api] of Object.entries(APIS)) {
  browserTest(
    `a ${name} session, emulated, replayed or in its cassette, is a conversation to read, find and copy`,
    async () => {
      const { provider, server } = await recorded(api);
      await ask(server, api, QUESTIONS);
      await Promise.all(server.requests.map(({ ended }) => ended));
      for (const [tape, list] of [
        [provider, "requests"],
        [server, "requests"],
        [server, "cassettes"],
      ]) {
        const page = await openInspector(tape, { place: `#/${list}?q=seine` });
        await textOf(panelOf(page)).toMatch(READS_AS);
        const { ids } = await read(tape, `search/${list}?q=seine`);
        const again = await tapeFor({ strict: true });
        new Function("tape", (await read(tape, `${list}/${ids[0]}/test`)).typescript)(again);
        expect(await ask(again, api, QUESTIONS)).toEqual(ANSWERS);
        again.verify();
      }
    },
  );

  browserTest(`a miss in a ${name} session marks the word that differs`, async () => {
    const { server } = await recorded(api);
    await ask(server, api, ["What is the capital of Spain?"]);
    const page = await openInspector(server);
    await eventually(() => page.locator("del, ins").allInnerTexts()).toEqual(["France", "Spain"]);
  });
}

browserTest(
  "a session of an unknown API shows both sides, and its copied test says that it needs the cassette",
  async () => {
    const { tape } = await recorder();
    await converse(urlOf(tape, "/talk"), "a rather long greeting");
    await tape.requests[0].ended;
    const page = await openInspector(tape, { place: "#/requests?q=said+a+rather+long" });
    await textOf(panelOf(page)).toMatch(
      /USER[\s\S]*response\.create[\s\S]*ASSISTANT\s+You said a rather long greeting/,
    );
    expect(await rowsOf(page).count()).toBe(1);
    expect(await read(tape, "requests/1/test")).toMatchObject({
      typescript: "",
      notes: [expect.stringContaining("only its cassette")],
    });
  },
);

browserTest("an emulated session's speech can be played, and a key in its deltas is not shown", async () => {
  const key = `sk-proj-${"a1B2".repeat(10)}`;
  const tape = await tapeFor();
  tape.reply(`Say ${key} twice.`);
  const client = await connect(urlOf(tape));
  client.send({ type: "conversation.item.create", item: asItem(`My key is ${key}`) });
  client.send({ type: "response.create" });
  const page = await openInspector(tape);
  await eventually(() =>
    panelOf(page)
      .locator("audio")
      .evaluate((element) => element.duration),
  ).toBeGreaterThan(0.5);
  const { response } = await read(tape, "requests/1");
  const deltas = response.frames
    .map(({ text }) => JSON.parse(text))
    .filter(({ type }) => type.endsWith("transcript.delta"));
  expect(deltas.map(({ delta }) => delta).join("")).toMatch(/^Say \[REDACTED\S+ twice\.$/);
  expect(JSON.stringify(response)).not.toContain(key);
});
