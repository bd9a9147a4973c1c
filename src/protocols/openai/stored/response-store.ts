import type { Reply } from "../../../core/reply.js";
import type { JsonObject } from "../../../support/json.js";
import { LIMITS } from "../../../support/limits.js";
import { type History, StoredResponse } from "./stored-response.js";

/** What a response takes beside its request and its frames, and what each earlier item adds to that. */
const RESPONSE_BYTES = 8192;
const REFERENCE_BYTES = 8;

/** One scope's stored responses. Past the bound the oldest go, as if they had expired. */
export class ResponseStore {
  /** Oldest first. */
  private readonly all = new Set<StoredResponse>();
  private readonly unindexed = new Set<StoredResponse>();
  /** By the ids of responses, and of the items in them. */
  private readonly byId = new Map<unknown, StoredResponse>();
  private bytes = 0;

  add(earlier: History, input: readonly JsonObject[], reply: Reply, requestBytes: number): StoredResponse {
    const response = new StoredResponse(earlier, input, reply, (grown, bytes) => this.charge(grown, bytes));
    this.all.add(response);
    this.unindexed.add(response);
    this.bytes += response.bytes;
    this.charge(response, RESPONSE_BYTES + requestBytes + earlier.items.length * REFERENCE_BYTES);
    return response;
  }

  response(id: unknown): StoredResponse | undefined {
    const response = this.holderOf(id);
    return response?.id === id ? response : undefined;
  }

  item(id: unknown): JsonObject | undefined {
    return this.holderOf(id)?.ownItems.find((item) => item.id === id);
  }

  delete(response: StoredResponse): void {
    if (!this.all.delete(response)) return;
    this.bytes -= response.bytes;
    if (this.unindexed.delete(response) && this.byId.size === 0) return;
    for (const id of idsOf(response)) if (this.byId.get(id) === response) this.byId.delete(id);
  }

  private holderOf(id: unknown): StoredResponse | undefined {
    for (const response of this.unindexed) {
      for (const own of idsOf(response)) this.byId.set(own, response);
      if (response.kept.isWhole) this.unindexed.delete(response);
    }
    return this.byId.get(id);
  }

  private charge(response: StoredResponse, bytes: number): void {
    response.bytes += bytes;
    if (!this.all.has(response)) return;
    this.bytes += bytes;
    for (const oldest of this.all) {
      if (this.bytes <= LIMITS.storedResponseBytes || oldest === response) break;
      this.delete(oldest);
    }
  }
}

function idsOf(response: StoredResponse): unknown[] {
  return [response.id, ...response.ownItems.map(({ id }) => id)];
}
