"""The last line: whatever its library, a client written in Python connects and writes here."""

import re
import socket
import ssl
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from .hooks import Method, wrap
from .hosts import LOOPBACK
from .owners import hand_over

# Raises if a connection to that host and port is to be refused.
Check = Callable[[str, int], None]

# How a client asks a proxy for a host. The proxy may be on loopback, and the host not.
PROXY_REQUEST = re.compile(rb"(?:CONNECT |[A-Z]+ http://)(?:\[(\S+?)\]|([^\s/:]+))(?::(\d+))?\S* HTTP/1")
LONGEST_REQUEST_LINE = 2048

# The name that each address was last looked up by. The port is 0 if the look-up named none.
_names: dict[tuple[str, int], str] = {}
_accepted: WeakSet[socket.socket] = WeakSet()


def text(host: str | bytes) -> str:
    return host if isinstance(host, str) else host.decode("latin-1")


def is_tcp(connection: socket.socket) -> bool:
    return connection.type == socket.SOCK_STREAM and connection.family in (socket.AF_INET, socket.AF_INET6)


def remember(host: str, port: int, addresses: list[str]) -> None:
    name = "localhost" if host == socket.gethostname() else host
    _names.update({(address, port): name for address in addresses})


def guard_sockets(check: Check) -> None:
    def getaddrinfo(
        original: Method, host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
    ) -> Any:
        number = int(port) if port and text(port if isinstance(port, bytes) else str(port)).isdigit() else 0
        # Before the look-up, which offline would fail first, and unseen.
        if host and number and type != socket.SOCK_DGRAM and not flags & socket.AI_PASSIVE:
            check(text(host), number)
        found = original(host, port, family, type, proto, flags)
        if host:
            remember(text(host), number, [entry[4][0] for entry in found])
        return found

    def gethostbyname(original: Method, host: Any) -> Any:
        remember(text(host), 0, [address := original(host)])
        return address

    def create_connection(original: Method, address: Any, *args: Any, **kwargs: Any) -> Any:
        if address[0] and str(address[1]).isdigit():
            check(text(address[0]), int(address[1]))
        return original(address, *args, **kwargs)

    def connect(original: Method, connection: socket.socket, address: Any) -> Any:
        if is_tcp(connection):
            host, port = text(address[0]), address[1]
            # Much else lies at a loopback address, so its name holds for this port alone.
            if LOOPBACK.fullmatch(host) and (name := _names.pop((host, 0), "")):
                _names[host, port] = name
            elif name := _names.get((host, 0), ""):
                _names.setdefault((host, port), name)
            check(_names.get((host, port), host), port)
        return original(connection, address)

    def send(original: Method, connection: socket.socket, data: Any, *args: Any) -> Any:
        """For a connection that was opened before the test, or that leads to a proxy."""
        if is_tcp(connection) and connection not in _accepted and not getattr(connection, "server_side", 0):
            host, port = connection.getpeername()[:2]
            name = _names.get((host, port)) or getattr(connection, "server_hostname", None)
            check(name or host, port)
            if isinstance(data, bytes) and (asked := PROXY_REQUEST.match(data, 0, LONGEST_REQUEST_LINE)):
                check(text(asked[1] or asked[2]), int(asked[3] or 80))
        return original(connection, data, *args)

    def accept(original: Method, listener: socket.socket) -> Any:
        accepted = original(listener)
        _accepted.add(accepted[0])
        hand_over(None)
        return accepted

    for function in (getaddrinfo, gethostbyname, create_connection):
        wrap(socket, function.__name__, function)
    methods = {"connect": connect, "connect_ex": connect, "send": send, "sendall": send, "accept": accept}
    for name, hook in methods.items():
        wrap(socket.socket, name, hook)  # type: ignore[arg-type]
    wrap(ssl.SSLSocket, "send", send)
