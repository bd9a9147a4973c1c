import { describe, expect, test } from "vitest";
import { frameOf, joinFrames } from "../../src/core/frame.js";
import { applyFaults, QUIRKS } from "../../src/faults/index.js";
import { splitBody } from "../../src/framing/splitter.js";
import { isEventFrame, parseEvents } from "../../src/framing/sse.js";
import { CODECS, formatOfPath } from "../../src/protocols/index.js";
import { openai as profile } from "../../src/providers/openai.js";
import { exchanges, hasCorpus } from "../support/corpus.js";

const streams = exchanges
  .filter(
    ({ request, response }) => formatOfPath(request.path.split("?")[0]) && /^data:/m.test(response.body),
  )
  .filter(({ response }) => response.status === 200);

describe.skipIf(!hasCorpus)("on real streams", () => {
  test.each(streams)("$id", ({ request, response }) => {
    const codec = CODECS[formatOfPath(request.path.split("?")[0])];
    const frames = splitBody(Buffer.from(response.body), "text/event-stream").map((bytes) =>
      frameOf(0, bytes, { isEvent: isEventFrame(bytes.toString()) }),
    );
    const reply = { status: 200, headers: {}, headAt: 0, isStream: true, body: { frames, ending: "finish" } };
    const read = (...faults) => {
      let hasFired = false;
      const fired = () => {
        hasFired = true;
      };
      const { body } = applyFaults(reply, faults, { profile, codec, request: request.body, fired });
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
    for (const name of Object.keys(QUIRKS)) {
      const quirked = read({ type: "quirk", name });
      expect(quirked.hasFired, name).toBe(quirked.text !== clean.text);
    }
  });
});
