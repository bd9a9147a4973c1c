import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import type { Matcher } from "../cassettes/matcher.js";
import { parseRequest, type RawRequest } from "../cassettes/request.js";
import { RequestContent } from "../sources/request-content.js";

const CACHE_BYTES = 48 * 1024 * 1024;
const ENTRY_BYTES = 1024;

/** Knows a request by its raw bytes, so that one that a cassette has answered is never parsed or hashed again. */
export class ContentCache {
  private readonly known = new LRUCache<number, RequestContent>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ raw }) => ENTRY_BYTES + raw.bytes.length * 2,
  });

  constructor(private readonly matcher: Matcher) {}

  contentOf(raw: RawRequest): RequestContent {
    // Not `get`: keeping the order of use costs more than the odd early eviction.
    const known = this.known.size > 0 ? this.known.peek(checksumOf(raw)) : undefined;
    if (known && isSame(known.raw, raw)) return known;
    return new RequestContent(raw, parseRequest(raw), this.matcher);
  }

  remember(content: RequestContent): void {
    this.known.set(checksumOf(content.raw), content);
  }
}

function checksumOf({ target, bytes }: RawRequest): number {
  return crc32(bytes.length > 0 ? bytes : target) >> 1;
}

function isSame(one: RawRequest, other: RawRequest): boolean {
  return (
    one.target === other.target &&
    one.provider === other.provider &&
    one.method === other.method &&
    one.contentType === other.contentType &&
    one.bytes.equals(other.bytes)
  );
}
