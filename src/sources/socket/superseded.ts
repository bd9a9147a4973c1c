import { messageFrom, promptOfSession } from "../../cassettes/socket.js";
import { changedShare } from "../../changes/words.js";
import { takesAnyAudio } from "./follower.js";
import type { MessageMatcher } from "./message-matcher.js";
import type { RecordedSession } from "./recording.js";

/** Two transcripts of the same sentence, spoken twice, differ in less than this share of their words. */
const SAME_SPEECH = 0.5;
/** This much is in the cassette itself. */
const COMPARED_BYTES = 128 * 1024;

function saysTheSame(old: RecordedSession, now: RecordedSession, matcher: MessageMatcher): boolean {
  return (
    old.whole.messages === now.whole.messages &&
    old.speech.length > 0 === now.speech.length > 0 &&
    now.fromClient.every(({ message }, count) =>
      matcher.compare(old.expected(count), matcher.sent(messageFrom(message))),
    )
  );
}

function openingOf({ speech }: RecordedSession): Buffer {
  const inline = speech.filter(({ start, isInFile }) => start < COMPARED_BYTES && !isInFile);
  return Buffer.concat(inline.map(({ read }) => read())).subarray(0, COMPARED_BYTES);
}

function spokenIn({ session, file }: RecordedSession): string {
  const { messages = [] } = promptOfSession(session, file.operation) ?? {};
  return messages
    .flatMap(({ role, text, attachments }) => (role === "user" && attachments ? text : []))
    .join(" ")
    .trim();
}

/**
 * The earlier session that a new one takes the place of: one in which the client sent the same messages. No one speaks
 * the same bytes twice, so other audio will do, unless the provider heard other words in it.
 */
export function supersededBy(
  now: RecordedSession,
  earlier: readonly RecordedSession[],
  newMatcher: () => MessageMatcher,
): RecordedSession | undefined {
  const alike = earlier.filter((old) => saysTheSame(old, now, newMatcher()));
  const hasSameAudio = (old: RecordedSession): boolean =>
    old.whole.audioBytes === now.whole.audioBytes && openingOf(old).equals(openingOf(now));
  const isSpokenAgain = (old: RecordedSession): boolean => {
    if (takesAnyAudio(old, newMatcher())) return true;
    const before = spokenIn(old);
    const after = before && spokenIn(now);
    return before && after ? changedShare(before, after) < SAME_SPEECH : alike.length === 1;
  };
  return alike.find(hasSameAudio) ?? alike.find(isSpokenAgain);
}
