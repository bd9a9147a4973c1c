"""Hooks in the HTTP libraries."""

import atexit
import functools
import inspect
import os
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import closing
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from .hooks import Method, wrap
from .hosts import INTERCEPTED, SETTLED, Redirect, is_for_old_host, origin

Router = Callable[[str], Redirect | None]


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

    def moved(request: Any, to: Redirect) -> Any:
        headers = [("host", urlsplit(to.url).netloc), *to.with_headers(request.headers.raw)]
        return httpx.Request(
            request.method, to.url, headers=headers, stream=request.stream, extensions=request.extensions
        )

    def send(original: Method, transport: Any, request: Any) -> Any:
        if not (to := route(str(request.url))):
            return original(transport, request)
        # The client's own transport may lead to a proxy.
        response = original(sync_transport(), moved(request, to))
        if SETTLED in response.headers:
            # An SDK stops reading at the last event, which would cost the connection.
            with closing(response.stream) as stream:
                response.stream = httpx.ByteStream(b"".join(stream))
            to.settle()
        return response

    async def send_async(original: Method, transport: Any, request: Any) -> Any:
        if not (to := route(str(request.url))):
            return await original(transport, request)
        response = await original(async_transport(), moved(request, to))
        if SETTLED in response.headers:
            to.settle()
        return response

    wrap(httpx.HTTPTransport, "handle_request", send)
    wrap(httpx.AsyncHTTPTransport, "handle_async_request", send_async)


def patch_urllib3(urllib3: Any, route: Router) -> None:
    """requests and boto3 send through it."""

    def urlopen(original: Method, pool: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        to = route(origin(pool.scheme, pool.host, pool.port) + url if url.startswith("/") else url)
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
        # Its session sees the server's URL, so cookies must fit that.
        headers = [pair for pair in to.with_headers(kwargs.get("headers")) if pair[0] != INTERCEPTED]
        kwargs.update(headers=headers, proxy=None)
        return original(session, method, type(url)(to.url, encoded=True), **kwargs)

    wrap(aiohttp.ClientSession, "_request", request)


def patch_http_client(client: Any, route: Router) -> None:
    """urllib sends through it."""

    def move(connection: Any, target: str) -> Redirect | None:
        """Joins the connection to the server, or parts it from the server, as this request needs."""
        scheme = "https" if connection.default_port == 443 else "http"
        host, port = connection._tunnel_host or connection.host, connection._tunnel_port or connection.port
        to = route(origin(scheme, host, port) + target if target.startswith("/") else target)
        server = urlsplit(to.url) if to else None
        if server and (server.hostname, server.port) == (connection.host, connection.port):
            to = server = None
        if connection.sock and (to or getattr(connection, "_tokentape_moved", False)):
            connection.sock.close()
            connection.sock = None
        connection._tokentape_moved = bool(to)
        if server:
            connection.sock = socket.create_connection(
                (server.hostname, server.port or 80), connection.timeout
            )
            connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return to

    def putrequest(
        original: Method,
        connection: Any,
        method: str,
        url: str,
        skip_host: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if not (to := move(connection, url or "/")):
            return original(connection, method, url, skip_host, *args, **kwargs)  # type: ignore[no-any-return]
        host = urlsplit(to.url).netloc
        original(connection, method, to.url.removeprefix(f"http://{host}"), True, *args, **kwargs)
        for name, value in {"Host": host, **to.headers}.items():
            connection._output(f"{name}: {value}".encode())

    def putheader(original: Method, connection: Any, header: Any, *values: Any) -> None:
        if not (getattr(connection, "_tokentape_moved", False) and is_for_old_host(header)):
            original(connection, header, *values)

    def connect(original: Method, connection: Any) -> None:
        # A request that has begun was let through already.
        if connection._HTTPConnection__state != "Idle" or not move(connection, "/"):
            original(connection)

    wrap(client.HTTPConnection, "putrequest", putrequest)
    wrap(client.HTTPConnection, "putheader", putheader)
    wrap(client.HTTPConnection, "connect", connect)
    wrap(client.HTTPSConnection, "connect", connect)


CLIENTS: dict[str, Callable[..., None]] = {
    "httpx": patch_httpx,
    "httpx2": patch_httpx,
    "urllib3": patch_urllib3,
    "aiohttp": patch_aiohttp,
    "http.client": patch_http_client,
}
