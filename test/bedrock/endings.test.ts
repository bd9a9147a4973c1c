import { describe, expect, test } from "vitest";
import { converseCodec } from "../../src/protocols/bedrock/converse/index.js";
import { INVOKED } from "../../src/protocols/bedrock/invoke.js";
import { answerOf, callOf, contextOf, joined, REASONING, TEXT } from "../protocols/harness.js";

const answer = answerOf([REASONING, TEXT, callOf("a"), callOf("b")], "tool_calls");
const context = contextOf({ model: "m" }, { messagesPing: false });

const invoked = INVOKED.map(({ codec }) => codec).filter(({ format }) => /messages|converse/.test(format));

describe.each([converseCodec, ...invoked])("$format", (codec) => {
  const events = [...codec.encodeStream(answer, context)];
  const prefixes = events.slice(0, -1).map((_, length) => events.slice(0, length));
  const read = (given) => {
    const reader = codec.reader(context);
    for (const event of given) reader.push(event);
    return reader;
  };

  test("a stream makes the plain body", () => {
    expect(read(events).toPlain()).toMatchObject(JSON.parse(codec.encodePlain(answer, context)));
  });

  test.each(["length", "content_filter"] as const)("it ends with %s from every prefix", (finish) => {
    for (const prefix of prefixes) {
      const ended = read([...prefix, ...read(prefix).endEarly({ kind: "finish", finish })]);
      const parts = joined(read(prefix).decoded().choices)[0]?.parts ?? [];
      expect([ended.end, ended.violations()]).toEqual(["terminal", []]);
      expect(joined(ended.decoded().choices)).toEqual([{ parts, finish }]);
    }
  });

  test("it fails from every prefix", () => {
    for (const prefix of prefixes) {
      const ended = read([...prefix, ...read(prefix).endEarly({ kind: "error", message: "It broke" })]);
      expect([ended.end, ended.decoded().error]).toEqual(["error", "It broke"]);
    }
  });

  test("a missing end and a late delta are violations", () => {
    const delta = events.find(({ data }) => data.includes("Hé"));
    expect(read(events.slice(0, -1)).violations().join()).toMatch("no terminal event");
    expect(
      read(events.toSpliced(-1, 0, delta))
        .violations()
        .join(),
    ).toMatch("out of order");
  });
});
