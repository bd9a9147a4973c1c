import { describe, expect, test } from "vitest";
import { splitBody } from "../../src/framing/index.js";
import { Registry } from "../../src/providers/registry.js";
import { hasCorpus, wideExchanges } from "../support/corpus.js";

const registry = new Registry();

/** The real answers in the formats that the smaller corpus lacks. */
const answers = wideExchanges()
  .filter(({ request: { path } }) =>
    /\/v2\/chat|\/interactions|\/complete$|(?<!anthropic.*)\/invoke/.test(path),
  )
  .map(({ provider, request: { method, path, body }, response }) => ({
    path,
    response,
    operation: registry.operationOf({ provider, method, path: path.split("?")[0], body: JSON.parse(body) }),
  }))
  .filter(({ operation }) => operation.codec && !operation.body.background);

const saidIn = ({ choices: [{ parts, finish }] }) => [
  finish,
  ...["reasoning", "text", "tool"].map((type) =>
    parts.flatMap((part) => (part.type === type ? part.pieces : [])).join(""),
  ),
];

describe.skipIf(!hasCorpus)("a real answer", () => {
  test.each(answers)("$path is read whole, and converts without loss", ({ operation, response }) => {
    const { codec, body: request } = operation;
    const context = { request, dialect: registry.get("bedrock").dialect };
    const read = (events) => {
      const reader = codec.reader(context);
      for (const event of events) reader.push(event);
      expect([reader.end, reader.violations()]).toEqual(["terminal", []]);
      return reader;
    };
    const { framing } = operation;
    const bytes = response.base64 ? Buffer.from(response.base64, "base64") : Buffer.from(response.body);
    const plain = framing
      ? read(splitBody(bytes, framing).flatMap((frame) => framing.decode(frame))).toPlain()
      : JSON.parse(bytes);
    const said = saidIn(codec.decodePlain(plain));
    expect(said.slice(1).join("")).not.toBe("");
    const again = read(codec.plainToStream(plain, context)).toPlain();
    expect(saidIn(codec.decodePlain(again))).toEqual(said);
    expect(again.message).toEqual(plain.message);
  });
});
