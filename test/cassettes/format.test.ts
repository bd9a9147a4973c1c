import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseCassette } from "../../src/cassettes/format/cassette-text.js";
import { cassetteSchema } from "../../src/cassettes/format/file-schema.js";
import { expandTake } from "../../src/cassettes/format/packed-take.js";
import { isUsualFile } from "../../src/cassettes/format/usual-file.js";
import { requestHash } from "../../src/cassettes/request-hash.js";
import { takeBody } from "../../src/cassettes/take.js";
import { CassetteWriter } from "../../src/cassettes/writer.js";
import { Registry } from "../../src/providers/registry.js";
import { takeOf } from "../commands/support.js";
import { cassetteFiles, cassetteOf, cassetteText, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";

const RUNS = { seed: 20, numRuns: 300 };
const event = (fields) => `data: ${JSON.stringify(fields)}\n\n`;
const streamOf = (...pieces) =>
  takeOf(
    `${pieces.map((content) => event({ choices: [{ index: 0, delta: { content } }] })).join("")}data: [DONE]\n\n`,
  );
const withTakes = (...takes) => ({ ...cassetteOf(ask("Hi")), takes });
const awkward = fc.oneof(
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.constantFrom(
    "{{",
    "{{content}}",
    "{",
    "}}",
    "\n",
    "\r\n",
    "\\",
    '"',
    "\ud83d",
    "\ude00",
    "<",
    " word",
    "$&",
  ),
);

test("any stream comes back with the same frames, at the same times", () => {
  const escaped = (text) => text.replaceAll("<", "\\u003c");
  const frame = fc.tuple(
    fc.nat(500),
    awkward,
    fc.oneof(fc.nat(9), fc.double()),
    fc.constantFrom("a", "{{b}}", "__proto__"),
  );
  fc.assert(
    fc.property(fc.array(frame, { maxLength: 12 }), fc.boolean(), (drafts, escapes) => {
      const frames = drafts.map(([at, content, number, name]) => {
        const text = event({ id: name.repeat(60), content, number, [name]: content });
        return [at / 10, escapes ? escaped(text) : text];
      });
      const [{ takes }] = parseCassette(cassetteText(withTakes({ ...streamOf(), frames }))).turns;
      expect(expandTake(takes[0]).frames).toEqual(frames);
    }),
    RUNS,
  );
});

test("any requests come back whole from one file", () => {
  const text = fc.oneof(
    fc.array(awkward, { maxLength: 4 }).map((parts) => parts.join("")),
    fc.constantFrom("a", "b"),
  );
  const name = fc.constantFrom(
    "$lines",
    "$$lines",
    "$said",
    "tools",
    "body.x",
    "constructor",
    "toString",
    "parts",
  );
  const value = fc.oneof(
    text,
    fc.constant(null),
    fc.array(text),
    fc.dictionary(name, text, { noNullPrototype: true }),
  );
  const message = fc.oneof(
    value,
    ...Array(3).fill(
      fc.record({
        role: fc.constantFrom("system", "user", "assistant"),
        content: fc.constantFrom("a", "b\nc"),
      }),
    ),
  );
  const conversation = fc
    .tuple(fc.dictionary(name, value, { maxKeys: 3 }), fc.array(message, { maxLength: 5 }))
    .map(([fields, messages]) => ({ ...fields, messages }));
  const body = fc.oneof(conversation, conversation, value, fc.constant(undefined));
  fc.assert(
    fc.property(fc.array(body, { minLength: 1, maxLength: 5 }), (bodies) => {
      const turns = bodies.map((one) => cassetteOf(one, "answer"));
      const requestsOf = (some) => JSON.parse(JSON.stringify(some.map(({ request }) => request)));
      expect(requestsOf(parseCassette(cassetteText(...turns)).turns)).toEqual(requestsOf(turns));
    }),
    { ...RUNS, numRuns: 1000 },
  );
});

test("a file is taken as usual only if the schema takes it as it is", () => {
  const text = cassetteText({
    ...withTakes({ ...streamOf("a b", "c d"), recordedAt: "2027-01-01" }),
    recordedIn: { working: ["/app"] },
  });
  expect(isUsualFile(JSON.parse(text))).toBe(true);
  const pathsIn = (value) =>
    Object.entries(typeof value === "object" ? value : {}).flatMap(([name, item]) => [
      [name],
      ...pathsIn(item).map((path) => [name, ...path]),
    ]);
  const others = [
    undefined,
    null,
    -1,
    0.5,
    1000,
    "",
    "é\n",
    "/?",
    true,
    [],
    [[]],
    [1, 2, 3],
    {},
    { other: 1 },
  ];
  for (const path of pathsIn(JSON.parse(text))) {
    for (const other of others) {
      const edited = JSON.parse(text);
      path.slice(0, -1).reduce((inner, name) => inner[name], edited)[path.at(-1)] = other;
      const file = JSON.parse(JSON.stringify(edited));
      if (isUsualFile(file)) expect(cassetteSchema().safeParse(file).data, path.join()).toEqual(file);
    }
  }
});

test("the hash that takes keep of their request never changes", () => {
  const { request } = cassetteOf({
    model: "m",
    tools: [{ b: 1, a: "é" }],
    messages: [{ role: "user", content: "Hi" }],
  });
  expect(requestHash({ ...request, query: { key: "k" } })).toBe("d13938fb6ee14b97");
});

test("an answer's sentence stands whole in its file, and can be edited there", async () => {
  const text = cassetteText(withTakes(streamOf("The cap", "ital of", " Peru is", " Lima.")));
  expect(text).toContain("The capital of Peru is Lima.");
  const cassettes = scratchFolder();
  writeFile(cassettes, "a.json", text.replace("is Lima.", "is not Cusco, but Lima."));
  const sent = await (await chat(await tapeFor({ cassettes }), ask("Hi"))).text();
  expect(sent).toBe(takeBody(streamOf("The cap", "ital of", " Peru is", " not Cusco, but Lima.")).toString());
});

test.each([
  ["a count", (text) => text.replace(/\["110 [^"]*"/, '["0 +1*999999999"'), /stands for more than/],
  [
    "a hole",
    (text) => text.replace("{{content}}", "{{other}}"),
    /turns\[0\]: takes\[0\]\.frames\[0\]: values has no "other"/,
  ],
  [
    "a cut",
    (text) => text.replace(/"cuts": "[^"]*"/, '"cuts": "some"'),
    /values\.content: must have numbers/,
  ],
  [
    "a turn",
    (text) => text.replace('"takes"', '"follows": 1, "takes"'),
    /follows: must be the number of an earlier turn/,
  ],
  ["a status", (text) => text.replace('"status": 200', '"status": "200"'), /turns\[0\]\.takes\[0\]\.status/],
  ["a field", (text) => text.replace('"ending"', '"endng"'), /endng: unknown key/],
])("a wrong edit of %s is refused with its place", (_name, edit, message) => {
  expect(() => parseCassette(edit(cassetteText(withTakes(streamOf("a b", "c d", "e f")))))).toThrow(message);
});

describe.each([
  [
    "Chat",
    "/v1/chat/completions",
    "openai",
    (system, tools, messages) => ({
      model: "m",
      tools,
      messages: [{ role: "system", content: system }, ...messages],
    }),
  ],
  [
    "Messages",
    "/v1/messages",
    "anthropic",
    (system, tools, messages) => ({ model: "m", system, tools, messages }),
  ],
  [
    "Responses",
    "/v1/responses",
    "openai",
    (instructions, tools, input) => ({ model: "m", input, instructions, tools }),
  ],
])("a conversation in %s", (_format, path, provider, bodyOf) => {
  const messages = ["user", "assistant", "user", "assistant", "user"].map((role, index) => ({
    role,
    content: `Message ${index}`,
  }));
  const requestOf = (system, tools, length) => {
    const body = JSON.parse(
      JSON.stringify(
        bodyOf(
          system,
          tools?.map((name) => ({ type: "function", name })),
          messages.slice(0, length),
        ),
      ),
    );
    return { provider, method: "POST", path, body };
  };

  test.each([
    ["of one line", "Be brief and kind.", ["a"]],
    ["of several lines", "You help.\nBe brief and kind.", ["a", "b"]],
    ["with no tools before", "Be brief and kind.", undefined],
  ])(
    "takes a word's change in a prompt %s as one line, and merges that with a new tool",
    async (_name, system, tools) => {
      const folder = scratchFolder();
      const git = (...words) =>
        execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...words], {
          cwd: folder,
          encoding: "utf8",
        });
      const writer = new CassetteWriter(folder, new Registry());
      const commit = async (change) => {
        await writer.edit("", change);
        git("add", ".");
        git("commit", "-qm", "change");
      };
      const update = (prompt, names) => (draft) => {
        for (const turn of draft.turns())
          draft.replace(turn, { request: requestOf(prompt, names, turn.number * 2 - 1) });
      };
      git("init", "-qb", "base");
      await commit((draft) => {
        for (const length of [1, 3, 5])
          draft.add({ request: requestOf(system, tools, length), takes: [streamOf("An ", "answer")] });
      });
      const [name] = cassetteFiles(folder);
      const [edited, more] = [system.replace("kind", "warm"), [...(tools ?? []), "refund"]];
      git("checkout", "-qb", "prompt");
      await commit(update(edited, tools));
      expect(git("diff", "--numstat", "base")).toBe(`1\t1\t${name}\n`);
      git("checkout", "-qb", "tool", "base");
      await commit(update(system, more));
      git("merge", "-q", "--no-edit", "prompt");
      const turns = await writer.edit("", (draft) => draft.turns());
      expect(turns.map(({ request, hasStaleTake }) => [request, hasStaleTake()])).toEqual(
        [1, 3, 5].map((length) => [requestOf(edited, more, length), true]),
      );
    },
  );
});

test("two agents that are asked the same and take turns each state their prompt once", () => {
  const asked = (agent) =>
    ["user", "assistant", "user"].map((role, index) => ({ role, content: index ? agent[0] : "Hi" }));
  const turnOf = (system, length) =>
    cassetteOf({ messages: [{ role: "system", content: system }, ...asked(system).slice(0, length)] }, "ok");
  const text = cassetteText(
    turnOf("Billing", 1),
    turnOf("Shipping", 1),
    turnOf("Billing", 3),
    turnOf("Shipping", 3),
  );
  expect(text.match(/Billing|Shipping/g)).toEqual(["Billing", "Shipping"]);
});

test("a very long conversation goes on in a next file, and each file stands alone", async () => {
  const cassettes = scratchFolder();
  const writer = new CassetteWriter(cassettes, new Registry());
  const bodyOf = (count) =>
    ask("", {
      messages: Array.from({ length: count * 2 - 1 }, (_, index) => ({
        role: index % 2 ? "assistant" : "user",
        content: `M${index}`,
      })),
    });
  for (const count of [1, 2, 3])
    await writer.edit("", (draft) => draft.add(cassetteOf(bodyOf(count), `${count}`.repeat(600_000))));
  const [next, first] = cassetteFiles(cassettes);
  expect(next).toBe(first.replace(".json", "-2.json"));
  const alone = scratchFolder();
  writeFile(alone, next, readFileSync(join(cassettes, next)));
  expect(await answerOf(chat(await tapeFor({ cassettes: alone }), bodyOf(3)))).toMatch(/^333/);
});
