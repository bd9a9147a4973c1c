import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { parseRequest, type RawRequest } from "../cassettes/request.js";
import type { Matcher } from "../matching/matcher.js";
import type { OwnUrls } from "../sources/own-urls.js";
import { RequestContent } from "../sources/request-content.js";
import { ItemParser } from "../support/item-parser.js";

const CACHE_BYTES = 48 * 1024 * 1024;
const ENTRY_BYTES = 1024;
const CHECKSUMS_REMEMBERED = 50_000;
/** Requests differ most at their ends, and equal checksums prove nothing anyway. */
const CHECKED_BYTES = 32 * 1024;

/** The content of bytes that keep coming, which remembers what is worked out from it. */
class RepeatedContent extends RequestContent {
  private readonly derived = new Map<string, { inputs: readonly unknown[]; value: unknown }>();

  override derive<Value>(
    name: string,
    inputs: readonly unknown[],
    make: () => Value,
    isLasting?: (value: Value) => boolean,
  ): Value {
    const known = this.derived.get(name);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known.value as Value;
    const value = make();
    if (isLasting?.(value) ?? true) this.derived.set(name, { inputs, value });
    return value;
  }
}

/** Spares a load test from parsing and matching the same bytes again. A request that is sent once is not kept. */
export class ContentCache {
  private readonly parser = new ItemParser();
  private readonly seen = new Set<number>();
  private readonly known = new LRUCache<number, RequestContent>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ size }) => ENTRY_BYTES + size * 2,
  });

  constructor(
    private readonly matcher: Matcher,
    private readonly ownUrls: OwnUrls,
  ) {}

  contentOf(given: RawRequest): RequestContent {
    const raw = this.ownUrls.restore(given);
    const checksum = checksumOf(raw);
    // Not `get`: keeping the order of use costs more than the odd early eviction.
    const known = this.known.peek(checksum);
    if (known && isSame(known.raw, raw)) return known;
    if (!this.seen.has(checksum)) {
      if (this.seen.size >= CHECKSUMS_REMEMBERED) this.seen.clear();
      this.seen.add(checksum);
      return new RequestContent(raw, parseRequest(raw, this.parser), this.matcher);
    }
    // Its bytes are kept in one piece, to be compared.
    const content = new RepeatedContent(
      raw,
      { ...parseRequest(raw, this.parser), parts: undefined },
      this.matcher,
    );
    this.known.set(checksum, content);
    return content;
  }
}

function checksumOf({ target, bytes }: RawRequest): number {
  const tail = bytes.length > CHECKED_BYTES ? bytes.subarray(-CHECKED_BYTES) : bytes;
  return (crc32(bytes.length > 0 ? tail : target) ^ (bytes.length << 1)) >> 1;
}

function isSame(one: RawRequest, other: RawRequest): boolean {
  return (
    one.target === other.target &&
    one.provider === other.provider &&
    one.method === other.method &&
    one.upgrade === other.upgrade &&
    one.contentType === other.contentType &&
    one.bytes.equals(other.bytes)
  );
}
