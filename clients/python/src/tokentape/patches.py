"""Hooks in the HTTP libraries. They are set on classes, so they serve clients that exist already."""

import atexit
import copy
import functools
import inspect
import os
import ssl
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from http.client import HTTPConnection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Redirect(NamedTuple):
    """Where on the server a request is to go, and the headers that the server needs."""

    url: str
    headers: Mapping[str, str]

    def with_headers(self, given: Any) -> list[tuple[Any, Any]]:
        pairs = given.items() if hasattr(given, "items") else given or []
        kept = [pair for pair in pairs if pair[0].lower() not in ("host", b"host", "proxy-authorization")]
        return [*kept, *self.headers.items()]


Router = Callable[[str], Redirect | None]
Method = Callable[..., Any]


def wrap(owner: type, name: str, hook: Method) -> None:
    """Has `hook(original, self, ...)` stand in for a method, unless it does already."""
    original = getattr(owner, name)
    if getattr(original, "tokentape_hook", None) is original:
        return

    @functools.wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return hook(original, *args, **kwargs)

    method.tokentape_hook = method  # type: ignore[attr-defined]
    setattr(owner, name, method)


@functools.cache
def unused_tls() -> ssl.SSLContext:
    """A transport must have one, and making it takes a third of a millisecond."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


_transports: dict[tuple[int, ModuleType], Any] = {}


@atexit.register
def close_transports() -> None:
    while _transports:
        _transports.popitem()[1].close()


def patch_httpx(httpx: Any, route: Router) -> None:
    def unkept(transport: type) -> Any:
        return transport(verify=unused_tls(), limits=httpx.Limits(max_keepalive_connections=0))

    def sync_transport() -> Any:
        """Only the main thread keeps its connection, and a forked child must not share its parent's."""
        if threading.current_thread() is not threading.main_thread():
            return unkept(httpx.HTTPTransport)
        key = (os.getpid(), httpx)
        if key not in _transports:
            _transports[key] = httpx.HTTPTransport(verify=unused_tls(), limits=httpx.Limits())
        return _transports[key]

    def async_transport() -> Any:
        """A connection cannot outlive its event loop."""
        return unkept(httpx.AsyncHTTPTransport)

    def send(direct: Callable[[], Any], original: Method, transport: Any, request: Any) -> Any:
        to = route(str(request.url))
        if not to:
            return original(transport, request)
        headers = [("host", urlsplit(to.url).netloc), *to.with_headers(request.headers.raw)]
        moved = httpx.Request(
            request.method, to.url, headers=headers, stream=request.stream, extensions=request.extensions
        )
        # The client's own transport may lead to a proxy.
        return original(direct(), moved)

    wrap(httpx.HTTPTransport, "handle_request", functools.partial(send, sync_transport))
    wrap(httpx.AsyncHTTPTransport, "handle_async_request", functools.partial(send, async_transport))


def patch_urllib3(urllib3: Any, route: Router) -> None:
    """requests and boto3 send through it."""

    def urlopen(original: Method, pool: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        host = f"[{pool.host}]" if ":" in pool.host else pool.host
        origin = f"{pool.scheme}://{host}:{pool.port or ''}"
        to = route(origin + url if url.startswith("/") else url)
        if not to:
            return original(pool, method, url, *args, **kwargs)
        parts = urlsplit(to.url)
        direct = urllib3.HTTPConnectionPool(
            parts.hostname, parts.port, timeout=pool.timeout, retries=pool.retries
        )
        target = to.url.removeprefix(f"http://{parts.netloc}")
        call = inspect.signature(original).bind(direct, method, target, *args, **kwargs)
        call.arguments["headers"] = dict(to.with_headers(call.arguments.get("headers") or pool.headers))
        return original(*call.args, **call.kwargs)

    wrap(urllib3.HTTPConnectionPool, "urlopen", urlopen)


def patch_aiohttp(aiohttp: Any, route: Router) -> None:
    def request(original: Method, session: Any, method: str, str_or_url: Any, **kwargs: Any) -> Any:
        url = session._build_url(str_or_url)
        to = route(str(url))
        if not to:
            return original(session, method, str_or_url, **kwargs)
        kwargs.update(headers=to.with_headers(kwargs.get("headers")), proxy=None)
        return original(session, method, type(url)(to.url, encoded=True), **kwargs)

    wrap(aiohttp.ClientSession, "_request", request)


def patch_urllib(urllib: Any, route: Router) -> None:
    def do_open(original: Method, handler: Any, connection: Any, request: Any, **kwargs: Any) -> Any:
        to = route(request.full_url)
        if not to:
            return original(handler, connection, request, **kwargs)
        headers = dict(to.with_headers(request.header_items()))
        moved = urllib.Request(to.url, request.data, headers, method=request.get_method())
        moved.timeout = request.timeout
        return original(handler, HTTPConnection, moved)

    wrap(urllib.AbstractHTTPHandler, "do_open", do_open)


PATCHES = {
    "httpx": patch_httpx,
    "httpx2": patch_httpx,
    "urllib3": patch_urllib3,
    "aiohttp": patch_aiohttp,
    "urllib.request": patch_urllib,
}


class PatchOnImport:
    """Patches a library that is first imported during a test. Importing them all ahead would be slow."""

    def __init__(self, route: Router) -> None:
        self.route = route

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in PATCHES:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            # A loader may serve other modules too.
            loader = spec.loader = copy.copy(spec.loader)
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                PATCHES[name](module, self.route)

            loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def patch_libraries(route: Router) -> None:
    """Done for each test, since another mocking library may have put an original back."""
    for name, patch in PATCHES.items():
        if module := sys.modules.get(name):
            patch(module, route)
    if not any(isinstance(finder, PatchOnImport) for finder in sys.meta_path):
        sys.meta_path.insert(0, PatchOnImport(route))
