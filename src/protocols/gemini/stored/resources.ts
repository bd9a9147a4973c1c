// Google keeps everything under a name that is also its path, and lists, gets and deletes all of it alike.

import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { about, Collection } from "../../common/stored/collection.js";
import { timeAfter } from "../../common/time.js";
import type { Action, Handler, HandlerContext } from "../../protocol.js";

export interface NamedResource {
  /** Its name, such as `files/abc`. */
  readonly id: string;
  describe(): JsonObject | Promise<JsonObject>;
}

export class Resources extends Collection<NamedResource> {}

export const TIMES = { createTime: timeAfter(0), updateTime: timeAfter(0) };

/** The name in a request's path. */
export const nameIn = ({ request }: HandlerContext): string =>
  request.path.replace(/^(?:\/upload|\/download)?\/[^/]+\/|:\w+$/g, "");

export const newName = (collection: string, { newId }: HandlerContext): string =>
  `${collection}/${newId().toLowerCase()}`;

export function resourceIn<Kind extends NamedResource>(
  context: HandlerContext,
  name = nameIn(context),
): Kind {
  const found = context.storage.resource(Resources).get(name);
  if (found) return found as Kind;
  throw new Refusal(403, `${name.slice(0, 200)} not found (or permission denied)`);
}

const USUAL_PAGE = 10;

function list(field: string): Handler {
  return (context) => async () => {
    const { pageSize, pageToken } = context.request.query ?? {};
    const prefix = `${nameIn(context)}/`;
    const all = context.storage
      .resource(Resources)
      .all.filter(({ id }) => id.startsWith(prefix) && !id.includes("/", prefix.length));
    // A client that deletes as it lists sends the name of something that is gone, and all before it is gone too.
    const start = all.findIndex(({ id }) => id === pageToken) + 1;
    const page = all.slice(start, start + (Number(pageSize) > 0 ? Number(pageSize) : USUAL_PAGE));
    const items = await Promise.all(page.map((resource) => resource.describe()));
    const nextPageToken = start + page.length < all.length ? page.at(-1)?.id : undefined;
    return jsonReply({ [field]: items.length > 0 ? items : undefined, nextPageToken });
  };
}

/** `field` holds the items in a list. */
export function collectionAt(path: string, field: string): Action[] {
  return [
    { method: "GET", suffix: path, handle: list(field) },
    { method: "GET", suffix: `${path}/{id}`, handle: about(resourceIn, (resource) => resource.describe()) },
    { method: "DELETE", suffix: `${path}/{id}`, handle: about(resourceIn, forget) },
  ];
}

function forget({ id }: NamedResource, { storage }: HandlerContext): JsonObject {
  storage.resource(Resources).delete(id);
  return {};
}
