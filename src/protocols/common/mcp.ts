// The Model Context Protocol over HTTP, as far as recording and replay must know of it.
import type { Operation } from "../operation.js";

/** In the older transport, this event gives the URL to which the client is to post. The second group is that URL. */
export const ENDPOINT_EVENT = /^(event: ?endpoint\r?\ndata: ?)(\S+)/m;

/** Whether a request opens a session. A server knows only the sessions that were opened on it. */
export function opensSession({ body: { jsonrpc, method } }: Operation): boolean {
  return jsonrpc !== undefined && (method === "initialize" || method === "notifications/initialized");
}

/** The ids in an endpoint event, by which the client's posts name the stream. */
export function idsInEndpoint(frame: string): string[] {
  const [, , url = ""] = ENDPOINT_EVENT.exec(frame) ?? [];
  return url.split(/[/?&=]/).filter((part) => part.length >= 8 && /\d/.test(part));
}
