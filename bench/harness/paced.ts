import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Running } from "./servers.js";
import { answerText } from "./throughput.js";
import { requestBytes, textOf, Wire } from "./wire.js";
import { piecesOf, requestOf, type Workload } from "./workload.js";

const RAMP_MS = 1000;
const LF = 0x0a;

/** Starts `streams` paced streams over a second. Gives each one's lateness for each event, in milliseconds. */
export async function latenesses(
  server: Running,
  workload: Workload,
  streams: number,
): Promise<Float64Array[]> {
  const request = requestBytes(server.prefix, requestOf(workload, 0));
  const wires = Array.from({ length: streams }, () => new Wire(server.port));
  for (const wire of wires) await once(wire.open(), "connect");
  const play = async (wire: Wire, index: number) => {
    await sleep((index * RAMP_MS) / streams);
    // Not [DONE], which aimock sends with no wait.
    const late = new Float64Array(workload.events - 1);
    const sentAt = performance.now();
    let lineEnds = 0;
    wire.onPiece = (piece) => {
      const elapsed = performance.now() - sentAt;
      for (let at = piece.indexOf(LF); at !== -1; at = piece.indexOf(LF, at + 1)) {
        if (++lineEnds % 2 === 0) late[lineEnds / 2 - 1] = elapsed - (lineEnds / 2) * (workload.gapMs ?? 0);
      }
    };
    return { late, received: await wire.send(request) };
  };
  const results = await Promise.all(wires.map(play));
  for (const wire of wires) wire.close();
  const expected = { text: piecesOf(workload, 0).join(""), events: workload.events };
  for (const { received } of results) assert.deepEqual(answerText(textOf(received)), expected);
  return results.map(({ late }) => late);
}

export function flatten(lists: readonly Float64Array[]): number[] {
  return lists.flatMap((list) => [...list]);
}
