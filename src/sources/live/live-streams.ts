import type { RawRequest } from "../../cassettes/request.js";
import type { StoredRequest } from "../../core/request.js";
import { idsInEndpoint } from "../../protocols/common/mcp.js";
import { idsIn } from "../../support/ids.js";
import { isObject } from "../../support/json.js";
import { stringsIn } from "../../support/strings-in.js";
import type { Call } from "../call.js";
import type { Relay } from "./relay.js";

const MOST_IDS = 1000;
const STREAMS_REMEMBERED = 100;

/** Everything in a request that could be an id. */
function namesIn({ path, query, body, parts }: StoredRequest): Set<string> {
  return new Set(stringsIn([path.split(/[/:]/), query, body, parts]));
}

/** Lists are left out, as a conversation's history is in one. */
function withoutLists({ body, ...request }: StoredRequest): StoredRequest {
  const fields = Object.entries(isObject(body) ? body : {}).filter(([, value]) => !Array.isArray(value));
  return { ...request, body: Object.fromEntries(fields) };
}

/** A live stream, and the ids that it has announced. */
export class LiveStream {
  /** Set until the response is over. */
  relay: Relay | undefined;
  readonly target: string;
  private readonly seen = new Set<string>();
  private readonly announced: string[] = [];
  private requestBody: Buffer | undefined;

  constructor({ target, bytes }: RawRequest) {
    this.target = target;
    this.requestBody = bytes;
  }

  read(text: string): void {
    if (this.seen.size >= MOST_IDS) return;
    for (const id of [...idsIn(text), ...idsInEndpoint(text)]) {
      if (this.seen.has(id)) continue;
      this.seen.add(id);
      const isEcho = this.target.split(/[/:?&=]/).includes(id) || this.requestBody?.includes(`"${id}"`);
      if (!isEcho) this.announced.push(id);
    }
  }

  countNamed(names: ReadonlySet<string>): number {
    return this.announced.filter((id) => names.has(id)).length;
  }

  /** Keeps only the ids. */
  close(): void {
    this.relay = undefined;
    this.requestBody = undefined;
  }
}

/** The latest live streams of one scope, to tell which of them a request feeds. */
export class LiveStreams {
  private streams: LiveStream[] = [];

  add(stream: LiveStream): void {
    const oldest = this.streams.length - STREAMS_REMEMBERED;
    this.streams = [...this.streams.filter(({ relay }, index) => relay || index > oldest), stream];
  }

  /**
   * The open stream that this request is an input to. A wrong guess would hang the replay, while none only
   * lets it run ahead. So a request that reads, or asks for an answer of its own, feeds no stream, and nor
   * does one that fits two streams equally well: ids such as `call_0` recur.
   */
  fedBy({ content: { stored, raw }, operation }: Call): Relay | undefined {
    if (operation.codec || stored.method === "GET" || stored.method === "HEAD") return undefined;
    if (!this.streams.some(({ relay }) => relay)) return undefined;
    const [all, outsideLists] = [namesIn(stored), namesIn(withoutLists(stored))];
    const [best, second] = this.streams
      .map((stream) => ({
        stream,
        count: stream.countNamed(stream.target === raw.target ? outsideLists : all),
      }))
      .sort((one, other) => other.count - one.count);
    const relay = best && best.count > (second?.count ?? 0) ? best.stream.relay : undefined;
    return relay?.hasEnded ? undefined : relay;
  }
}
