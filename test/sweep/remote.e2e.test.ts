import { expect, test } from "vitest";
import { INTERFACES } from "../scopes/interfaces.js";
import { ask, chat, post, tapeFor } from "../support/http.js";

/** Takes whatever arrives for the answer, so a stream that ends early fools it. */
async function naive(tape) {
  return (await chat(tape, { ...ask("Hi"), stream: true })).text();
}

test("a sweep finds the same from another process as in the server's own", async () => {
  const [own, remote] = await Promise.all(
    INTERFACES.map(async ({ open }) => {
      const report = await (await open()).tape.sweep(naive, { faults: ["truncate"] });
      return report.findings.map(({ fault, verdict }) => ({ fault, verdict }));
    }),
  );
  expect(own.length).toBeGreaterThan(1);
  expect(remote).toEqual(own);
});

test("deleting a sweep frees its workers, even while a comparison is unanswered", async () => {
  const tape = await tapeFor();
  const sweeps = `${tape.url}/_tokentape/sweeps`;
  const { id } = await (await post(sweeps, { compare: true, faults: ["truncate"] })).json();
  let task = {};
  while (!task.compare && !task.report && !task.error) {
    const answer = { task: task.task, result: task.run && (await naive(task.run)) };
    task = await (await post(`${sweeps}/${id}/next`, answer)).json();
  }
  const idle = post(`${sweeps}/${id}/next`, {});
  await fetch(`${tape.url}/_tokentape/health`);
  await fetch(`${sweeps}/${id}`, { method: "DELETE" });
  expect((await idle).status).toBe(410);
});
