/**
 * What the contract suite and the fault matrix run over. A provider joins both with a file in test/targets,
 * which lists `{ provider, model, client, reasoning?: "always" | "on-request", searches?, vercelOptions? }`.
 *
 * A client, in test/clients, adapts one official SDK:
 * - `send(tape, target, { prompt, limit, stop, tools })` gives the SDK's result, iterable if `target.stream`
 * - `assemble(events, stream)` gives `{ text, reasoning, calls, ending, output }`, also of half a stream,
 *   and the tokens of any reasoning that is `hidden`
 * - `format`, and its `endings`: `stop`, `length`, and where it has them `filter`, `tools` and `sequence`
 * - `statusOf(error)`, and `badLimit`, which matches the error for an output limit of -1 if there is one
 * - `reframe`: "lost" if the SDK cannot read that fault, "unreached" if the framing has no other spelling
 * - `vercel(tape, target)` gives the Vercel AI SDK's model, and `vercelReasoning` the options for reasoning
 */
export const TARGETS = Object.values(import.meta.glob("../targets/*.ts", { eager: true, import: "default" }))
  .flat()
  .map((target) => ({ ...target, format: target.client.format }));

export const STREAMED_AND_PLAIN = TARGETS.flatMap((target) =>
  [true, false].map((stream) => ({ ...target, stream })),
);

export const TITLE = "$provider $format $model, stream: $stream";

/** One request through the official SDK: what an app could assemble, and the `error` that stopped it, if any. */
export async function attempt(tape, target, request) {
  const events = [];
  let failure = {};
  try {
    const result = await target.client.send(tape, target, request);
    if (target.stream) for await (const event of result) events.push(event);
    else events.push(result);
  } catch (error) {
    failure = { error };
  }
  return { ...target.client.assemble(events, target.stream), ...failure };
}

export async function create(tape, target, request) {
  const answer = await attempt(tape, target, request);
  if (answer.error) throw answer.error;
  return answer;
}
