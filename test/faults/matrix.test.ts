import { afterAll, describe, expect, test } from "vitest";
import { faultSchema } from "../../src/faults/index.js";
import { startTape } from "../../src/index.js";
import { attempt, TARGETS } from "../support/contract.js";
import { CHUNKS, lastEntry, TEXT } from "./client.js";

const tape = await startTape({ env: {} });
afterAll(() => tape.close());

const [FIRST, SECOND, THIRD, ...REST] = CHUNKS;
const MESSAGE = "out of order";

function delivers(...chunks) {
  return ({ text, ending, error }, { endings }) =>
    expect({ text, ending, error }).toEqual({ text: chunks.join(""), ending: endings.stop });
}
const whole = delivers(TEXT);
const stopsShort = (seen) => expect(seen).toMatchObject({ text: FIRST, ending: "" });
const throws = (seen) => expect(seen.error).toBeInstanceOf(Error);
const failsWith = (status) => (seen, client) => expect(client.statusOf(seen.error)).toBe(status);

function loses(seen) {
  stopsShort(seen);
  throws(seen);
}

function endsBy(ending) {
  return (seen, { endings }) => {
    expect(seen.error).toBeUndefined();
    expect(seen.ending).toBe(endings[ending] ?? endings.stop);
    expect(seen.text.startsWith(FIRST) && TEXT.startsWith(seen.text) && seen.text !== TEXT).toBe(true);
  };
}

const EITHER_WAY = [
  [{ type: "status", status: 429 }, failsWith(429)],
  [{ type: "filter" }, endsBy("filter")],
  [{ type: "length" }, endsBy("length")],
  [{ type: "delay", ms: 2 }, whole],
  [{ type: "stall", ms: 2 }, whole],
  [{ type: "split", bytes: 97 }, whole],
  [{ type: "coalesce" }, whole],
];

/** With no `after`, each fires just after the first output. */
const ON_A_STREAM = [
  ...EITHER_WAY,
  [
    { type: "error", message: MESSAGE },
    (seen) =>
      expect(seen).toMatchObject({ text: FIRST, error: { message: expect.stringContaining(MESSAGE) } }),
  ],
  [{ type: "truncate" }, stopsShort],
  [{ type: "cut" }, stopsShort],
  [{ type: "disconnect" }, loses],
  [{ type: "reset" }, loses],
  // An SDK either gives up, or skips the event.
  [
    { type: "malformed" },
    (seen, client) => (seen.error ? loses : delivers(FIRST, THIRD, ...REST))(seen, client),
  ],
  [{ type: "drop" }, delivers(FIRST, THIRD, ...REST)],
  [{ type: "duplicate" }, delivers(FIRST, SECOND, SECOND, THIRD, ...REST)],
  [{ type: "swap" }, delivers(FIRST, THIRD, SECOND, ...REST)],
  [{ type: "insert", raw: "\n\n" }, (seen, client) => (seen.error ? loses : whole)(seen, client)],
  [
    { type: "reframe" },
    (seen, client) => (client.reframe === "lost" ? expect(seen.text).toBe("") : whole(seen, client)),
  ],
  [{ type: "quirk", name: "long-line" }, whole],
];

const ON_A_PLAIN_REPLY = [
  ...EITHER_WAY,
  [{ type: "error" }, failsWith(500)],
  ...["truncate", "cut", "disconnect", "reset", "malformed"].map((type) => [{ type }, throws]),
];

test("there is a case for every fault", () => {
  const types = faultSchema().options.map(({ shape }) => shape.type.value);
  expect([...ON_A_STREAM.map(([{ type }]) => type), "gzip"].sort()).toEqual(types.sort());
});

describe.each(TARGETS)("$provider $format $model", (target) => {
  async function faulted(fault, stream) {
    const scope = tape.scope().reply({ chunks: CHUNKS }).fail(fault);
    const seen = await attempt(scope, { ...target, stream }, { prompt: "Hello" });
    return { seen, entry: await lastEntry(scope) };
  }

  const holds = (stream) => async (fault, check) => {
    const { seen, entry } = await faulted(fault, stream);
    check(seen, target.client);
    const isUnreached = fault.type === "reframe" && target.client.reframe === "unreached";
    expect(isUnreached ? entry.unreached : entry.faults).toMatchObject([fault]);
  };

  test.each(ON_A_STREAM)("%j on a stream", holds(true));
  test.each(ON_A_PLAIN_REPLY)("%j on a plain reply", holds(false));

  test.for([true, false])("gzip leaves the answer whole (stream: %s)", async (isStream) => {
    whole((await faulted("gzip", isStream)).seen, target.client);
  });

  test("a fault after the last event that changes nothing is unreached", async () => {
    const { entry: clean } = await faulted("coalesce", true);
    for (const type of ["truncate", "cut", "error", "length", "filter", "drop", "malformed"]) {
      const { seen, entry } = await faulted({ type, after: clean.events }, true);
      whole(seen, target.client);
      expect(entry.unreached).toMatchObject([{ type }]);
    }
  });
});
