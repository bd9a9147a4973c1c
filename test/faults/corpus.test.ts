import { describe, expect, test } from "vitest";
import { frameOf, joinFrames } from "../../src/core/frame.js";
import { applyFaults, QUIRK_FORMATS } from "../../src/faults/index.js";
import { splitBody } from "../../src/framing/index.js";
import { parseEvents, sse } from "../../src/framing/sse.js";
import { openai as profile } from "../../src/providers/openai.js";
import { exchanges, hasCorpus } from "../support/corpus.js";
import { operationAt } from "../support/operations.js";

const streams = exchanges
  .filter(({ request, response }) => operationAt(request.path).codec && /^data:/m.test(response.body))
  .filter(({ response }) => response.status === 200);

describe.skipIf(!hasCorpus)("on real streams", () => {
  test.each(streams)("$id", ({ request, response }) => {
    const operation = operationAt(request.path, request.body);
    const { codec } = operation;
    const frames = splitBody(Buffer.from(response.body), sse).map((bytes) =>
      frameOf(0, bytes, { isEvent: sse.isEvent(bytes) }),
    );
    const reply = { status: 200, headers: {}, headAt: 0, framing: sse, body: { frames, ending: "finish" } };
    const read = (...faults) => {
      let hasFired = false;
      const fired = () => {
        hasFired = true;
      };
      const { body } = applyFaults(reply, faults, { profile, operation, fired });
      for (const { marker } of body.frames) marker?.reached?.();
      const text = joinFrames(body.frames).toString();
      const reader = codec.reader({ dialect: profile.dialect, request: request.body });
      for (const event of parseEvents(text)) reader.push(event);
      return { ...reader.decoded(), violations: reader.violations(), text, hasFired };
    };
    const clean = read();

    for (const [type, finish] of [
      ["length", "length"],
      ["filter", "content_filter"],
    ]) {
      const ended = read({ type });
      expect(ended.choices[0].finish).toBe(finish);
      expect(clean.violations).toEqual(expect.arrayContaining(ended.violations));
    }
    expect(read({ type: "error", message: "injected" }).error).toBe("injected");
    expect(read({ type: "reframe" }).choices).toEqual(clean.choices);
    for (const name of Object.keys(QUIRK_FORMATS)) {
      const quirked = read({ type: "quirk", name });
      expect(quirked.hasFired, name).toBe(quirked.text !== clean.text);
    }
  });
});
