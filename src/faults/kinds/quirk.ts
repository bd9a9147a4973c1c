import * as z from "zod";
import { bytesOf, type Frame, frameOf } from "../../core/frame.js";
import type { Framing, StreamEvent } from "../../core/framing.js";
import type { Reply } from "../../core/reply.js";
import { inputTokens } from "../../core/tokens.js";
import { parseObject } from "../../protocols/common/lenient.js";
import { FORMATS, type Format } from "../../protocols/index.js";
import { QUIRKS, type QuirkName } from "../../protocols/quirks/index.js";
import type { Quirk } from "../../protocols/quirks/quirk.js";
import { stringifyExact } from "../../support/json-text.js";
import { mapFrames, reportOnce } from "../chains.js";
import { endStream } from "../endings.js";
import { withData } from "../events.js";
import { type Injection, needsStream, wholeFault, wholeSchema } from "../kind.js";
import { followerFor, Locator } from "../position.js";

/** The formats that each quirk applies to. */
export const QUIRK_FORMATS = Object.fromEntries(
  Object.entries(QUIRKS).map(([name, { formats = FORMATS }]) => [name, formats]),
) as Record<QuirkName, readonly Format[]>;

export const quirk = wholeFault({
  schema: () =>
    wholeSchema("quirk", "Departs from the format in a way that real providers and gateways do.", {
      name: z.enum(Object.keys(QUIRKS) as QuirkName[]).meta({
        description: "Which deviation.",
        enumDescriptions: Object.values(QUIRKS).map(({ description }) => description),
      }),
    }),
  stage: "content",
  withholds: ({ name }) => QUIRKS[name].withholds === true,
  objection(target, { name }) {
    const { formats } = QUIRKS[name];
    if (!formats || (target.format && formats.includes(target.format))) return needsStream(target);
    return `named ${name} applies only to these formats: ${formats.join(", ")}`;
  },
  apply(reply, injection, { name }) {
    const { failsAs } = QUIRKS[name];
    if (!reply.framing) return reply;
    return failsAs
      ? failed(reply, injection, failsAs)
      : rewritten(reply, reply.framing, injection, QUIRKS[name]);
  },
});

function failed(reply: Reply, injection: Injection, dialect: Quirk["failsAs"]): Reply {
  const locator = new Locator(reply, injection);
  const position = locator.locate(undefined) ?? 0;
  const profile = { ...injection.profile, dialect: { ...injection.profile.dialect, ...dialect } };
  const message = profile.streamErrorMessage;
  return endStream(locator.reply, { ...injection, profile, position }, { kind: "error", message });
}

/** The quirk fires at the first event that it changes or adds. */
function rewritten(
  reply: Reply,
  framing: Framing,
  injection: Injection,
  { editor, before, after }: Quirk,
): Reply {
  const { codec, body: request } = injection.operation;
  const progress = {
    isFirst: true,
    inputTokens: codec ? inputTokens(codec.readPrompt(request)) : 0,
    outputTokens: 0,
  };
  const [follower, reporting, edit] = [
    followerFor(framing, injection),
    reportOnce(injection.reached),
    editor?.(),
  ];
  let index = -1;
  const body = mapFrames(reply.body, (frame) => {
    if (!frame.isEvent) return frame;
    index++;
    progress.outputTokens += follower.push(bytesOf(frame));
    const data = parseObject(framing.decode(bytesOf(frame))[0]?.data ?? "");
    if (!data) return frame;
    const added = (event: StreamEvent | undefined): Frame | Frame[] =>
      event ? reporting(frameOf(frame.at, framing.encode(event, index), { isEvent: true })) : [];
    const [earlier, later, original] = [
      before?.(data, progress),
      after?.(data, progress),
      stringifyExact(data),
    ];
    edit?.(data, progress);
    progress.isFirst = false;
    const edited = stringifyExact(data);
    const own = edited === original ? frame : reporting(withData(frame, framing, edited, index));
    return [added(earlier), own, added(later)].flat();
  });
  return { ...reply, body };
}
