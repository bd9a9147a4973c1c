"""Where a request goes, by the rules that the server gives with each scope."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

from .control import Control

LOOPBACK = re.compile(r"(::ffff:)?127(\.\d{1,3}){3}|::1?|(0\.0\.0\.0)?|([\w-]+\.)*localhost")
INTERCEPTED = "x-tokentape-intercepted"
SETTLED = "x-tokentape-settled"
USUAL_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}


@dataclass(frozen=True)
class Redirect:
    """Where on the server a request is to go, and the headers that the server needs."""

    url: str
    headers: Mapping[str, str]
    # To be called if the response says that nothing in it can fail the test.
    settle: Callable[[], object] = field(compare=False)

    def with_headers(self, given: Any) -> list[tuple[Any, Any]]:
        pairs = given.items() if hasattr(given, "items") else given or []
        return [*(pair for pair in pairs if not is_for_old_host(pair[0])), *self.headers.items()]


def is_for_old_host(header: str | bytes) -> bool:
    return header.lower() in ("host", b"host", "proxy-authorization", b"proxy-authorization")


def matches(pattern: str, host: str) -> bool:
    return (
        fnmatchcase(host, pattern.lower().replace("[", "[[]")) if "*" in pattern else pattern.lower() == host
    )


def origin(scheme: str, host: str, port: int | None) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host and '[' not in host else host}:{port or ''}"


class Address:
    """A URL, with its host spelt as the server's rules spell it."""

    def __init__(self, parts: SplitResult) -> None:
        name, port = (parts.hostname or "").rstrip("."), parts.port
        usual = USUAL_PORTS.get(parts.scheme)
        self.is_loopback = LOOPBACK.fullmatch(name) is not None
        self.name = f"[{name}]" if ":" in name else name
        self.with_port = f"{self.name}:{port or usual}"
        self.host = self.name if port in (None, usual) else self.with_port
        self.path = parts.path
        self.query = f"?{parts.query}" if parts.query else ""

    def below(self, host: str, path: str) -> str | None:
        """The rest of this URL, if it lies at that host and path."""
        is_below = matches(host, self.host) and f"{self.path}/".startswith(f"{path}/")
        return self.path[len(path) :] + self.query if is_below else None


class Routes:
    """One scope's rules for fixed hosts. `described` is its own description, or that of a scope above it."""

    def __init__(self, control: Control, url: str, described: Mapping[str, Any], **rules: Any) -> None:
        self.control, self.url = control, url
        self._server = Address(urlsplit(url)).with_port
        # Providers' hosts at which a request to some other path was let through, and needs its connection.
        self._passed: set[str] = set()
        # The requests and connections that only a verdict can tell about.
        self.unsettled: set[object] = set()
        self.follow(described, **rules)

    def follow(self, described: Mapping[str, Any], **rules: Any) -> None:
        self.described, self.rules = described, {**described["hostRules"], **rules}

    def redirect(self, url: str) -> Redirect | None:
        if not (to := self.destination(url)):
            return None
        self.unsettled.add(request := object())
        # With this, the server leaves the cookies and URLs in a reply as the provider wrote them.
        added = {} if to == url else {INTERCEPTED: "1"}
        return Redirect(to, {**self.control.headers, **added}, lambda: self.unsettled.discard(request))

    def destination(self, url: str) -> str | None:
        """The URL on the server that answers or refuses a request. None lets it pass."""
        address = Address(urlsplit(url))
        is_ours = address.with_port == self._server
        # A scope that the URL names comes before the one that intercepts.
        if is_ours and (address.path.startswith("/s/") or "/_tokentape/" in address.path):
            return url
        for known in self.rules["hosts"]:
            if (rest := address.below(known["host"], known["path"])) is not None:
                return f"{self.url}/{known['provider']}{rest}"
        for given, path in self._base_url_variables():
            if (rest := address.below(given.host, given.path)) is not None:
                return self.url + path + rest
        if is_ours:
            return url
        if not address.is_loopback and self.rules["strict"] and not self._allows(address):
            return self._refusal(address)
        self._passed.add(address.with_port)
        return None

    def refusal(self, host: str, port: int) -> str | None:
        """Where to report a connection that must be refused. A request that we answer never connects."""
        address = Address(urlsplit(origin("http" if port == 80 else "https", host, port)))
        if address.with_port in (self._server, *self._passed) or self._allows(address):
            return None
        is_providers = any(matches(known["host"], address.host) for known in self.rules["hosts"])
        is_outside = self.rules["strict"] and not address.is_loopback
        return self._refusal(address) if is_providers or is_outside else None

    def _allows(self, address: Address) -> bool:
        names = (address.name, address.with_port)
        return any(matches(pattern, name) for pattern in self.rules["allowHosts"] for name in names)

    def _refusal(self, address: Address) -> str:
        self.unsettled.add(address.host)
        return f"{self.url}/_tokentape/proxy/refusals?host={quote(address.host)}"

    def _base_url_variables(self) -> list[tuple[Address, str]]:
        """The URL in each variable such as OPENAI_BASE_URL, with the path below a scope that answers it."""
        root = self.described["url"]
        found = [
            (Address(urlsplit(os.environ[name].rstrip("/"))), url.removeprefix(root))
            for name, url in self.described["env"].items()
            if url.startswith(f"{root}/") and "://" in os.environ.get(name, "")
        ]
        return sorted(found, key=lambda base: -len(base[0].path))
