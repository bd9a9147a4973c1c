import type { CassetteStore } from "../cassettes/store.js";
import type { Services } from "../exchange/services.js";
import { scopePath } from "../ingress/route.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Scope } from "../scopes/scope.js";
import { Refusal } from "../support/errors.js";
import { cassetteDetail, refuseUnlisted } from "./cassette-detail.js";
import { CassetteLister, type ListedCassette } from "./cassette-list.js";
import { Digester } from "./conversation/digest.js";
import type { Link } from "./conversation/links.js";
import { type ListedRequest, RequestFeed } from "./feed.js";
import { missesIn } from "./misses.js";
import { requestDetail } from "./request-detail.js";
import type { CassetteDetail, CassetteRow, Feed, Misses, RequestDetail, RequestRow } from "./views.js";

/** The log, or the cassette folder. */
export interface Inspected {
  readonly listed: readonly { readonly link: Link; readonly row: RequestRow | CassetteRow }[];
  /** Throws a `Refusal` if there is none. `hasLostOlder` is set if the log has dropped earlier requests. */
  find(id: string): { readonly link: Link; readonly hasLostOlder: boolean };
}

function findRequest(listed: readonly ListedRequest[], id: string): ListedRequest {
  const found = listed.find(({ link }) => link.digest.id === id);
  if (!found) throw new Refusal(404, "There is no such request in the log.");
  return found;
}

/** What the inspector shows of one server. */
export class Inspection {
  readonly lister: CassetteLister;
  private readonly feed: RequestFeed;
  private readonly store: CassetteStore | undefined;

  constructor(private readonly services: Services) {
    const digester = new Digester();
    this.store = services.cassettes?.store;
    this.feed = new RequestFeed(digester);
    this.lister = new CassetteLister(this.store, services.redactor, digester);
  }

  async changes(scope: Scope, since: string): Promise<Feed> {
    const changes = await this.feed.changes(() => this.entriesOf(scope), since);
    return { scope: this.services.redactor.text(scope.name), ...changes };
  }

  misses(scope: Scope): Misses {
    return missesIn(this.entriesOf(scope));
  }

  async request(scope: Scope, id: string, base: string): Promise<RequestDetail> {
    const { entry, row } = findRequest(await this.feed.list(() => this.entriesOf(scope)), id);
    return requestDetail(entry, row, this.services, scope.parent ? base : base + scopePath(entry.scope));
  }

  async take(id: string, asked: { take: number | undefined; base: string }): Promise<CassetteDetail> {
    const found = this.findTurn((await this.lister.listing()).listed, id);
    return cassetteDetail(found, this.store as CassetteStore, this.services.redactor, asked);
  }

  async requests(scope: Scope): Promise<Inspected> {
    const listed = await this.feed.listWhole(() => this.entriesOf(scope));
    const find: Inspected["find"] = (id) => {
      const { link, entry } = findRequest(listed, id);
      return { link, hasLostOlder: Boolean(entry.slot?.own.dropped) };
    };
    return { listed, find };
  }

  async cassettes(): Promise<Inspected> {
    const { listed } = await this.lister.listing();
    return { listed, find: (id) => ({ link: this.findTurn(listed, id).link, hasLostOlder: false }) };
  }

  private findTurn(listed: readonly ListedCassette[], id: string): ListedCassette {
    return listed.find(({ row }) => row.id === id) ?? refuseUnlisted(this.store, id);
  }

  private entriesOf(scope: Scope): LogEntry[] {
    return scope.parent ? [...scope.entries] : this.services.log.entries;
  }
}
