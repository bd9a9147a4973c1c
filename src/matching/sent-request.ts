import { authorOf, splitConversation } from "../conversation/conversation.js";
import type { StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { matchesIn } from "../support/matches.js";
import { stringsIn } from "../support/strings-in.js";
import {
  type FolderKind,
  folderPattern,
  homeOf,
  mayMention,
  statedFolders,
} from "../surroundings/folders.js";
import type { Surroundings } from "../surroundings/surroundings.js";

/** The request that is looked up, and that a recording's variables are bound to. */
export class SentRequest {
  private readonly stated: string[] = [];
  private unread: Iterator<string> | undefined;

  constructor(
    readonly request: StoredRequest,
    readonly operation: Operation,
    readonly here: Surroundings,
  ) {}

  /** The server's own folders, and then those that the request states. It is read only as far as need be. */
  *folders(kind: Exclude<FolderKind, "temp">): Generator<string> {
    yield* this.here[kind];
    if (kind === "tempRoot") return;
    for (let index = 0; index < this.stated.length || this.readOn(); index++) {
      const stated = this.stated[index] as string;
      const folder = kind === "home" ? homeOf(stated) : stated;
      if (folder) yield folder;
    }
  }

  /** Whether the client itself wrote this folder, and not as a part of one of the `others`. */
  mentions(folder: string, others: Iterable<string>): boolean {
    const { body } = this.request;
    const layout = this.operation.codec?.conversation;
    const { setup = body, messages = [] } = splitConversation(body, layout) ?? {};
    const own = messages.filter((message) => layout && authorOf(message, layout) !== "model");
    const texts = [...stringsIn([setup, own])].filter((text) => mayMention(text, folder));
    if (texts.length === 0) return false;
    const pattern = folderPattern([folder, ...others]);
    return texts.some((text) => matchesIn(text, pattern).some(([found]) => found === folder));
  }

  private readOn(): boolean {
    this.unread ??= stringsIn(this.request.body);
    for (let next = this.unread.next(); !next.done; next = this.unread.next()) {
      const folders = statedFolders(next.value);
      for (const folder of folders) this.stated.push(folder);
      if (folders.length > 0) return true;
    }
    return false;
  }
}
