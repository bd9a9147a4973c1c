import type { VNode } from "preact";
import type {
  AnswerView,
  AttemptView,
  ConversationView,
  RequestDetail,
  TurnView,
} from "../../inspection/views.js";
import { get } from "../api.js";
import { describeFault } from "../fault-words.js";
import { count, counted, duration } from "../figures.js";
import { Badges, Status } from "../parts/badge.js";
import { usePlace } from "../place.js";
import { useLoaded } from "../polling.js";
import { Answer, Block, ToolsOnOffer } from "./blocks.js";
import { isMedia, Media } from "./media.js";
import { Messages } from "./messages.js";
import { useScrolling } from "./scrolling.js";

/** The request or take that is open. It is fresher than the conversation's own copy. */
export interface Current extends Omit<AttemptView, "faults"> {
  /** Its response, for when no answer can be read in it. */
  readonly body: string;
  /** The images and sounds that its request holds. */
  readonly media: readonly string[];
  readonly speech: string | undefined;
}

interface Shared {
  readonly current: Current;
  readonly hrefOf: (attempt: AttemptView) => string;
}

function isSame(one: AttemptView, other: Current): boolean {
  return one.id === other.id && one.take === other.take;
}

/** A count that is not known is left out. */
function tokenWords(input: number | undefined, output: number | undefined): string {
  if (output === undefined) return "";
  return input === undefined
    ? `${counted(output, "token")} out`
    : `${counted(input, "token")} in, ${count(output)} out`;
}

/** A conversation comes without its images and sounds, so an answer that has one is read again in full. */
function useWholeAnswer({ id, take, answer }: AttemptView, isWanted: boolean): AnswerView | undefined {
  const { section } = usePlace();
  const lacksMedia = isWanted && answer?.choices.some(({ parts }) => parts.some(isMedia));
  const { value } = useLoaded(lacksMedia && `${id} ${take}`, async () => ({
    id,
    detail: lacksMedia
      ? await get<RequestDetail>(`${section}/${id}`, take ? { take: `${take}` } : {})
      : undefined,
  }));
  return (lacksMedia && value?.id === id && value.detail?.response.answer) || answer;
}

function Attempt({ listed, retry, current, hrefOf }: Shared & { listed: AttemptView; retry: number }): VNode {
  const isCurrent = isSame(listed, current);
  const whole = useWholeAnswer(listed, !isCurrent);
  const attempt = isCurrent
    ? { ...listed, ...current, faults: listed.faults }
    : { ...listed, answer: whole, body: "" };
  const { id, take, status, marks, source, faults, firstTokenMs, totalMs, answer, body } = attempt;
  const facts = [
    firstTokenMs !== undefined && `first token ${duration(firstTokenMs)}`,
    totalMs !== undefined && `took ${duration(totalMs)}`,
    tokenWords(answer?.usage?.input, answer?.usage?.output ?? (attempt.tokens || undefined)),
  ];
  return (
    <>
      <p class="attempt">
        <Status status={status} />
        <a href={hrefOf(attempt)}>{take ? `take ${take}` : `#${id}`}</a>
        {retry > 0 && <span class="badge warn">retry {retry}</span>}
        <Badges words={[...marks.filter((mark) => mark !== "completed"), source]} />
        {faults.map((fault, index) => (
          <span key={index} class="badge bad clipped" title={JSON.stringify(fault)}>
            {describeFault(fault)}
          </span>
        ))}
        <span>{facts.filter(Boolean).join(" · ")}</span>
      </p>
      {answer?.session && <Messages messages={answer.session} />}
      {answer && <Answer answer={answer} isOpen={marks.includes("streaming")} />}
      {isCurrent && current.speech && (
        <Block kind="audio" label="speech">
          <Media url={current.speech} label="The speech" />
        </Block>
      )}
      {!answer && body && <Block kind="text" label="response" text={body} isCode />}
    </>
  );
}

function Totals({ turns }: ConversationView): VNode {
  const attempts = turns.flatMap((turn) => turn.attempts);
  const sum = (of: (attempt: AttemptView) => number | undefined): number =>
    attempts.reduce((total, attempt) => total + (of(attempt) ?? 0), 0);
  const answered = attempts.filter(({ answer }) => answer?.choices.length);
  const retries = attempts.length - turns.length;
  const faults = sum((attempt) => attempt.faults.length);
  const totals = [
    counted(turns.length, "turn"),
    retries > 0 && `${count(retries)} ${retries === 1 ? "retry" : "retries"}`,
    faults > 0 && counted(faults, "fault"),
    `${duration(sum(({ totalMs }) => totalMs))} in requests`,
    tokenWords(
      answered.every(({ answer }) => answer?.usage) ? sum(({ answer }) => answer?.usage?.input) : undefined,
      answered.length > 0 ? sum(({ answer, tokens }) => answer?.usage?.output ?? tokens) : undefined,
    ),
  ];
  return <p class="totals">{totals.filter(Boolean).join(" · ")}</p>;
}

function Turn({ turns, index, ...shared }: Shared & ConversationView & { index: number }): VNode {
  const { added, tools, isRewritten, attempts } = turns[index] as TurnView;
  const { current } = shared;
  const isCurrent = attempts.some(({ id }) => id === current.id);
  // A take that no single run would get is shown alone.
  const shown =
    isCurrent && !attempts.some((one) => isSame(one, current)) ? [{ ...current, faults: [] }] : attempts;
  const calls = turns[index - 1]?.attempts.at(-1)?.answer?.choices.flatMap(({ parts }) => parts);
  return (
    <section class="turn" aria-label={`Turn ${index + 1}`} aria-current={isCurrent || undefined}>
      {turns.length > 1 && (
        <h3>
          Turn {index + 1} of {turns.length}
        </h3>
      )}
      {isRewritten && <p class="aside">The client changed or dropped earlier messages.</p>}
      <Messages messages={added} known={calls?.filter(({ id }) => id)} />
      {isCurrent && current.media.length > 0 && (
        <Block kind="user" label="attached">
          {current.media.map((url, at) => (
            <Media key={at} url={url} label={`Attachment ${at + 1}`} />
          ))}
        </Block>
      )}
      {tools && <ToolsOnOffer tools={tools} />}
      {shown.map((attempt, retry) => (
        <Attempt key={retry} listed={attempt} retry={retry} {...shared} />
      ))}
    </section>
  );
}

export function Conversation({ turns, ...shared }: Shared & ConversationView): VNode {
  const content = useScrolling(shared.current.marks.includes("streaming"));
  return (
    <div ref={content} class="conversation">
      {turns.length > 1 && <Totals turns={turns} />}
      {turns.map((_turn, index) => (
        <Turn key={index} turns={turns} index={index} {...shared} />
      ))}
    </div>
  );
}
