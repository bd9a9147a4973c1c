import { CREATED_BASE } from "../../../core/answer.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { Collection } from "../../common/stored/collection.js";
import type { History } from "./stored-response.js";

interface Addition {
  readonly ownItems: readonly JsonObject[];
}

export class StoredConversation {
  private readonly additions = new Set<Addition>();
  private readonly deletedIds = new Set<unknown>();
  bytes = 0;

  constructor(
    readonly id: string,
    /** As the API shows it. */
    public body: JsonObject,
    private readonly isWhole = true,
  ) {}

  get history(): History {
    const items = [...this.additions].flatMap(({ ownItems }) => ownItems);
    return { items: items.filter(({ id }) => !this.deletedIds.has(id)), isWhole: this.isWhole };
  }

  /** Returns the way to take it back. */
  append(addition: Addition): () => void {
    this.additions.add(addition);
    return () => this.additions.delete(addition);
  }

  deleteItem(id: unknown): void {
    this.deletedIds.add(id);
  }
}

export class Conversations extends Collection<StoredConversation> {
  /** Returns the way to take it back. */
  append(conversation: StoredConversation, addition: Addition, bytes: number): () => void {
    conversation.bytes += bytes;
    this.delete(conversation.id);
    return this.add(conversation, conversation.bytes).append(addition);
  }
}

export function conversationNotFound(id: string): Refusal {
  return new Refusal(404, `Conversation with id '${id}' not found.`);
}

export function conversationBody(id: string, metadata?: unknown): JsonObject {
  return { id, object: "conversation", created_at: CREATED_BASE, metadata: metadata ?? {} };
}
