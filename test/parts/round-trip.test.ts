import fc from "fast-check";
import { expect, test } from "vitest";
import { cannedReplySchema } from "../../src/generator/canned-reply.js";
import { joinedText } from "../../src/protocols/common/parts.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { CODECS } from "../../src/protocols/index.js";
import { Refusal } from "../../src/support/errors.js";
import { compose } from "../generator/support.js";

const settings = { seed: 3, numRuns: 60 };
const words = fc.array(fc.constantFrom("Oslo ", "🌨", "på ", '"', "\n", "雪", "<b>"), {
  minLength: 1,
  maxLength: 6,
});
const text = fc.tuple(words, words, words, fc.nat(2)).map(([before, cited, after, page]) => ({
  type: "text",
  text: [...before, ...cited, ...after].join(""),
  citations: [{ url: `https://a.example/${page}`, title: "A", text: cited.join("") }],
}));
const joined = words.map((list) => list.join(""));
const part = fc.oneof(
  text,
  joined,
  fc.record({ type: fc.constant("web_search"), query: joined }),
  fc.record({ type: fc.constant("code_execution"), code: joined, output: joined }),
  fc.constant({ type: "tool_call", name: "f" }),
);
const SYSTEM_TOOLS = ["nova_grounding", "nova_code_interpreter"].map((name) => ({ systemTool: { name } }));
const request = {
  model: "m",
  toolConfig: { tools: SYSTEM_TOOLS },
  include: ["code_interpreter_call.outputs"],
};
const context = { dialect: STANDARD_DIALECT, request };

/** What every format that has a place for it keeps, whatever its order and its cuts. */
function gistOf(parts, hasCalls) {
  const { pieces, citations } = joinedText(parts);
  const whole = pieces.join("");
  const calls = parts.flatMap(({ type, tool, pieces, output }) =>
    type === "hosted" && hasCalls ? `${tool} ${pieces.join("")} ${tool === "code_execution" && output}` : [],
  );
  return [whole, citations.map(({ url, start, end }) => `${url} ${whole.slice(start, end)}`), calls.sort()];
}

test.each(["chat", "responses", "messages", "gemini", "converse"])(
  "%s keeps any parts, plain, streamed and converted",
  (format) => {
    const codec = CODECS[format];
    const read = (events) => {
      const reader = codec.reader(context);
      for (const event of events) reader.push(event);
      expect(reader.violations()).toEqual([]);
      return reader;
    };
    const property = fc.property(fc.array(part, { minLength: 1, maxLength: 5 }), (parts) => {
      const answer = compose({ format, canned: cannedReplySchema().parse({ parts }) });
      const plain = JSON.parse(codec.encodePlain(answer, context));
      const streamed = read(codec.encodeStream(answer, context));
      const forms = [plain, streamed.toPlain(), read(codec.plainToStream(plain, context)).toPlain()];
      for (const { choices } of [streamed.decoded(), ...forms.map(codec.decodePlain)])
        expect(gistOf(choices[0].parts, format !== "chat")).toEqual(
          gistOf(answer.choices[0].parts, format !== "chat"),
        );
    });
    fc.assert(property, settings);
  },
);

test.each(["speech", "transcription", "images", "imagen"])(
  "%s reads or refuses any request, and reads any response",
  (format) => {
    const codec = CODECS[format];
    const names =
      "model input prompt file n size width response_format output_format instances parameters data text audio predictions type b64_json delta usage";
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom({ toString: 1 }, [{ toString: 1 }], "a.completed"),
    );
    const property = fc.property(fc.dictionary(fc.constantFrom(...names.split(" ")), odd), (fields) => {
      expect(codec.readPrompt(fields).choices).toBeGreaterThan(0);
      try {
        codec.validate(fields);
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
      const own = { ...context, request: fields };
      const reader = codec.reader(own);
      for (const event of [{ data: JSON.stringify(fields) }, ...codec.plainToStream(fields, own)])
        reader.push(event);
      for (const { choices } of [reader.decoded(), codec.decodePlain(fields)])
        for (const { file } of choices.flatMap(({ parts }) => parts))
          expect(file?.bytes ?? Buffer.of()).toBeInstanceOf(Buffer);
    });
    fc.assert(property, { ...settings, numRuns: 300 });
  },
);
