import { hostGlobal } from "../../support/process-wide.js";
import { headersFor, type Redirector, replace } from "./redirect.js";

interface DispatchOptions {
  readonly origin?: string | URL;
  readonly path: string;
  readonly headers?: object | null;
}

/** What `fetch` sends its requests through. */
interface Dispatcher {
  dispatch(options: DispatchOptions, handler: unknown): boolean;
}

/** Where every copy of undici, Node's own too, keeps the dispatcher. The number is that of its interface. */
const SLOTS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

/** `direct` carries what is redirected: the app's own dispatcher may lead to a proxy. */
function redirecting(dispatcher: Dispatcher, direct: Dispatcher, redirector: Redirector): Dispatcher {
  const dispatch: Dispatcher["dispatch"] = (options, handler) => {
    const redirect = options.origin && redirector(new URL(new URL(options.origin).origin + options.path));
    if (!redirect) return dispatcher.dispatch(options, handler);
    const { origin, pathname, search } = redirect.url;
    const headers = headersFor(redirect, options.headers);
    return direct.dispatch({ ...options, origin, path: pathname + search, headers }, handler);
  };
  return new Proxy(dispatcher, {
    get: (target, name) => (name === "dispatch" ? dispatch : Reflect.get(target, name)),
  });
}

/**
 * A client that was made earlier holds the `fetch` of that time, so the dispatcher below it is wrapped.
 * `fetch` is wrapped too, for a request that brings a dispatcher of its own. Returns the ways to undo both.
 */
export function redirectFetch(redirector: Redirector): (() => void)[] {
  // Node loads undici, which fills the slots, when one of its classes is first used.
  new hostGlobal.Headers();
  const slots = hostGlobal as Record<symbol, Dispatcher>;
  const filled = SLOTS.filter((slot) => slots[slot]);
  const undos = filled.map((slot) =>
    replace(slots, slot, (direct) => redirecting(direct, direct, redirector)),
  );
  const newest = filled.at(-1) as symbol;
  const ours = slots[newest] as Dispatcher;
  const wrapFetch =
    (original: typeof fetch): typeof fetch =>
    (input, init) => {
      const own = (init?.dispatcher ?? slots[newest]) as Dispatcher;
      if (own === ours) return original(input, init);
      return original(input, { ...init, dispatcher: redirecting(own, ours, redirector) } as RequestInit);
    };
  // jsdom has no fetch.
  return "fetch" in globalThis ? [...undos, replace(globalThis, "fetch", wrapFetch)] : undos;
}
