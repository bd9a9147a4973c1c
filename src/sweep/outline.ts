import type { Finish } from "../core/answer.js";
import type { Framing, StreamEvent } from "../core/framing.js";
import { SWITCHING_PROTOCOLS } from "../core/socket.js";
import { acceptsGzip } from "../faults/index.js";
import { framingOf, splitBody } from "../framing/index.js";
import { bodyOf } from "../log/deliveries.js";
import type { LogEntry } from "../log/log-entry.js";
import { isNumbered } from "../protocols/common/events.js";
import type { Format } from "../protocols/index.js";
import { textFormatOf } from "../protocols/operation.js";
import type { Style } from "../protocols/protocol.js";
import type { Profile } from "../providers/profile.js";

/** Places in a stream, each as the number of events before it. */
interface Landmarks {
  readonly afterFirstOutput: number;
  /** Halfway through the last part, which is the answer where reasoning comes first. */
  readonly midAnswer: number;
  readonly beforeLastOutput: number;
  readonly afterLastOutput: number;
  /** Where one part (reasoning, text, a tool call) is whole and the next has not begun. */
  readonly betweenParts: readonly number[];
  readonly hasTools: boolean;
}

/** What a clean response was like, as far as choosing its faults goes. */
export interface Outline extends Landmarks {
  readonly profile: Profile;
  readonly format: Format | undefined;
  readonly style: Style;
  /** The ways of ending short that a client cannot tell from a whole answer. */
  readonly hiddenFinishes: readonly Finish[];
  readonly isSuccess: boolean;
  readonly isStream: boolean;
  /** Its events reach the client as the messages of a WebSocket. */
  readonly isSocket: boolean;
  readonly framing: Framing | undefined;
  readonly hasCrlf: boolean;
  readonly acceptsGzip: boolean;
  readonly isJson: boolean;
  readonly bytes: number;
  readonly events: number;
  /** Whether a client can tell the stream's end from a break. */
  readonly hasTerminalEvent: boolean;
  /** How many events come up to the terminal one. Some streams send `[DONE]` after it, too late for an error. */
  readonly eventsToEnd: number;
  /** Whether a client can tell that an event is missing or out of place. */
  readonly isNumbered: boolean;
}

function landmarksOf({ call, events: count }: LogEntry, events: readonly StreamEvent[]): Landmarks {
  const reader = call.operation.codec?.reader(call.codecContext);
  const outputs: number[] = [];
  const betweenParts: number[] = [];
  let parts: readonly { type: string }[] = [];
  for (const [index, event] of events.entries()) {
    if (!reader) break;
    if (reader.push(event) > 0) outputs.push(index);
    const earlier = parts.length;
    parts = reader.decoded().choices.flatMap((choice) => choice.parts);
    if (parts.length > earlier && (outputs[0] ?? index) < index) betweenParts.push(index);
  }
  const lastOutput = outputs.at(-1) ?? Math.floor(count / 2);
  const answer = outputs.filter((index) => index >= (betweenParts.at(-1) ?? 0));
  return {
    midAnswer: answer[Math.floor(answer.length / 2)] ?? lastOutput,
    afterFirstOutput: (outputs[0] ?? 0) + 1,
    beforeLastOutput: lastOutput,
    afterLastOutput: lastOutput + 1,
    betweenParts,
    hasTools: parts.some(({ type }) => type === "tool"),
  };
}

export function outlineOf(entry: LogEntry): Outline {
  const contentType = entry.responseHeaders?.["content-type"];
  const framing = framingOf(
    { status: entry.status ?? 200, headers: entry.responseHeaders ?? {} },
    entry.call.operation.framing,
  );
  const isStream = framing !== undefined;
  const body = bodyOf(entry.deliveries ?? []);
  const frames = splitBody(body, framing);
  const events = frames.flatMap((frame) => framing?.decode(frame) ?? []);
  const follower = framing && entry.call.follow(framing);
  let eventsToEnd = 0;
  for (const frame of frames) {
    if (framing?.isEvent(frame) && (!follower?.end || framing.name === "websocket")) eventsToEnd++;
    follower?.push(frame);
  }
  return {
    ...landmarksOf(entry, events),
    profile: entry.call.profile,
    format: textFormatOf(entry.call.operation),
    style: entry.call.operation.style,
    hiddenFinishes: entry.call.operation.codec?.hiddenFinishes ?? [],
    isSuccess: (entry.status ?? 200) < 300,
    isStream,
    isSocket: entry.status === SWITCHING_PROTOCOLS || entry.connection !== undefined,
    framing,
    acceptsGzip: acceptsGzip(entry.call.headers),
    hasCrlf: body.includes("\r\n"),
    isJson: /json/i.test(String(contentType)),
    bytes: body.length,
    events: entry.events,
    eventsToEnd,
    hasTerminalEvent: entry.format !== undefined || follower?.end === "terminal",
    isNumbered: events.slice(0, 2).some(isNumbered),
  };
}
