import { LRUCache } from "lru-cache";
import type { RawRequest } from "../cassettes/request.js";
import { bytesOf, type Frame, frameOf, joinFrames, withBytes } from "../core/frame.js";
import type { Framing } from "../core/framing.js";
import type { FrameChain, HeaderMap, Reply } from "../core/reply.js";
import { ENDPOINT_EVENT } from "../protocols/common/mcp.js";
import { BUILT_IN } from "../providers/built-in.js";
import { INTERCEPTED_HEADER } from "../support/host-names.js";
import { mapStrings } from "../support/json.js";
import type { Call } from "./call.js";
import type { Opened } from "./source.js";

const URLS_REMEMBERED = 10_000;
/** A URL up to its query. */
const ANY_URL = /https?:\/\/[^\s"<>?\\]+/g;
/** What may turn out to be a link, once the next piece of a body has come. */
const OPEN_LINK = /[">](?:h|ht|htt|http[^\s"<>]{0,8000})?$/;
const HOLDS_LINKS = /json|xml/i;

/** The URL that `/<provider>` stands for. An upstream pasted with its `/v1` must not give `/v1/v1`. */
export function rootOf(upstream: string, target: string): string {
  const { origin, pathname } = new URL(upstream);
  const steps = pathname.split("/").filter(Boolean);
  const overlapAt = steps.findIndex((_step, index) => target.startsWith(`/${steps.slice(index).join("/")}/`));
  return [origin, ...(overlapAt === -1 ? steps : steps.slice(0, overlapAt))].join("/");
}

/** Matches each name of the provider's root, also as JSON may write it, with its slashes escaped. */
function rootPattern({ profile, content }: Call, recorded: string | undefined): string {
  const upstreams = [profile.upstream, BUILT_IN.find(({ name }) => name === profile.name)?.upstream];
  const roots = [
    recorded,
    ...upstreams.map((upstream) => upstream && rootOf(upstream, content.raw.target)),
    ...(profile.hosts ?? []).map((host) => `https://${host}`),
  ];
  const special: Record<string, string> = { "*": "[a-z0-9-]+", "/": String.raw`\\?/` };
  const patterns = roots.flatMap(
    (root) => root?.replace(/\W/g, (sign) => special[sign] ?? `\\${sign}`) ?? [],
  );
  return `(${patterns.join("|") || "(?!)"})(\\\\?/[^\\s"<>]*)`;
}

function mayHoldLinks({ framing, headers, body }: Reply): boolean {
  if (!framing && !HOLDS_LINKS.test(String(headers["content-type"]))) return false;
  return body.next !== undefined || joinFrames(body.frames).includes("http");
}

function editEvents(framing: Framing, edit: (text: string) => string): (frame: Frame) => Frame {
  return (frame) => {
    const text = framing.textOf(bytesOf(frame)) ?? "";
    const edited = edit(text);
    return edited === text ? frame : withBytes(frame, framing.withText(bytesOf(frame), edited));
  };
}

/** The pieces of a plain body can end anywhere, so the start of a link waits for its rest. */
function editPieces(edit: (text: string) => string): (frame: Frame, isLast: boolean) => Frame {
  let held = "";
  return (frame, isLast) => {
    const text = held + bytesOf(frame).toString("latin1");
    const linkAt = isLast ? undefined : OPEN_LINK.exec(text)?.index;
    // The sign before it may be the end of an earlier link, so it is sent now, and read twice.
    const edited = edit(text.slice(0, linkAt === undefined ? undefined : linkAt + 1)).slice(held ? 1 : 0);
    held = linkAt === undefined ? "" : text.slice(linkAt);
    return withBytes(frame, Buffer.from(edited, "latin1"));
  };
}

function mapChain(chain: FrameChain, edit: (frame: Frame, isLast: boolean) => Frame): FrameChain {
  // A live body can end with no further frame, and what was held back needs one.
  const own = chain.next || chain.frames.length > 0 ? chain.frames : [frameOf(0, "")];
  const frames = own.map((frame, index) => edit(frame, !chain.next && index === own.length - 1));
  if (!chain.next) return { frames, ending: chain.ending };
  return { frames, next: async () => mapChain(await chain.next(), edit) };
}

/** A client keeps a cookie only for the host that set it, and sends a secure one only over TLS, which we do not speak. */
function ownCookie(cookie: string, ownPath: (path: string) => string): string {
  return cookie
    .replace(/;\s*(?:domain=[^;]*|secure\s*(?=;|$))/gi, "")
    .replace(
      /(;\s*path=)(\/[^;]*)/i,
      (_all, name: string, path: string) => name + ownPath(path).replace(/\/$/, ""),
    );
}

/**
 * Keeps a client that follows a provider's link to itself, such as `results_url`, on tokentape.
 * Cassettes and the provider see only the true URL, and the client only ours.
 */
export class OwnUrls {
  /** From each URL that a client was given to the provider's own. */
  private handedOut: LRUCache<string, string> | undefined;

  /** `providerOf` tells whose a URL is, and what comes before that provider's own paths in it. */
  constructor(private readonly providerOf: (url: URL) => { provider: string; path: string } | undefined) {}

  /** `recorded` is the provider's root as the take names it. The words of a model are never changed. */
  leadBack(opened: Opened, call: Call, recorded?: string): Opened {
    const { headers, framing } = opened.reply;
    const linked = this.withLinks(opened, call, recorded);
    const isListened = framing !== undefined && call.content.raw.method === "GET" && !call.operation.codec;
    if (!call.base || !(isListened || headers.location || headers["set-cookie"])) return linked;

    const base = new URL(call.base);
    const location = URL.parse(String(headers.location));
    const owner = location && this.providerOf(location);
    const { reply } = linked;
    const fitted = { ...reply.headers };
    if (call.headers[INTERCEPTED_HEADER] || this.providerOf(base)) {
      // Such a client sees the true URLs, and what it sends to those comes here too.
      if (owner) fitted.location = headers.location as string;
      return { ...linked, reply: { ...reply, headers: fitted } };
    }
    if (owner && fitted.location === headers.location) {
      const sibling = call.base.replace(/[^/]+$/, owner.provider);
      fitted.location = sibling + location.href.slice(location.origin.length + owner.path.length);
    }
    const above = URL.parse(recorded ?? call.profile.upstream ?? "")?.pathname.replace(/\/$/, "") ?? "";
    const ownPath = (path: string): string =>
      base.pathname + (`${path}/`.startsWith(`${above}/`) ? path.slice(above.length) : path);
    if (fitted["set-cookie"])
      fitted["set-cookie"] = [fitted["set-cookie"]].flat().map((cookie) => ownCookie(cookie, ownPath));
    const ownEndpoint = (text: string): string =>
      text.replace(ENDPOINT_EVENT, (_all, start: string, url: string) => {
        const link = URL.parse(url);
        return (
          start + (link ? ownPath(link.pathname + link.search) : url.startsWith("/") ? ownPath(url) : url)
        );
      });
    const body = isListened ? mapChain(reply.body, editEvents(framing, ownEndpoint)) : reply.body;
    return { ...linked, reply: { ...reply, headers: fitted, body }, whole: undefined };
  }

  private withLinks(opened: Opened, call: Call, recorded: string | undefined): Opened {
    const { reply } = opened;
    const inHeaders = Object.values(reply.headers).some((value) => String(value).includes("://"));
    const inBody = (call.operation.codec?.isMedia ?? !call.operation.codec) && mayHoldLinks(reply);
    if (!call.base || !(inHeaders || inBody)) return opened;
    const link = rootPattern(call, recorded);
    const editor = (pattern: string): ((text: string) => string) => {
      const links = new RegExp(pattern, "g");
      return (text) =>
        text.replace(links, (_all, root: string, rest: string) => this.handOut(call, root, rest));
    };
    const headers = mapStrings(reply.headers, editor(link)) as HeaderMap;
    // Only a whole value is a link. A URL inside a sentence is text.
    const edit = editor(`(?<=(?<!\\\\)"|>)${link}(?=["<])`);
    const body = inBody
      ? mapChain(reply.body, reply.framing ? editEvents(reply.framing, edit) : editPieces(edit))
      : reply.body;
    return { ...opened, reply: { ...reply, headers, body }, whole: undefined };
  }

  /** The request with the provider's own URL wherever its body holds one that we handed out. */
  restore(request: RawRequest): RawRequest {
    const { handedOut } = this;
    if (!handedOut) return request;
    const text = request.bytes.toString("latin1");
    const restored = text.replace(ANY_URL, (url) => handedOut.get(url) ?? url);
    return restored === text ? request : { ...request, bytes: Buffer.from(restored, "latin1") };
  }

  private handOut({ base }: Call, root: string, rest: string): string {
    const asSentBack = (url: string): string => url.replaceAll("\\/", "/").match(ANY_URL)?.[0] ?? url;
    this.handedOut ??= new LRUCache({ max: URLS_REMEMBERED });
    this.handedOut.set(asSentBack(base + rest), asSentBack(root + rest));
    return base + rest;
  }
}
