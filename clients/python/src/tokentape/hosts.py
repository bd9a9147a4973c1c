"""Where a request goes, by the rules that the server gives with each scope."""

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

LOOPBACK = re.compile(r"(::ffff:)?127(\.\d{1,3}){3}|::1|([\w-]+\.)*localhost")
USUAL_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}


def matches(pattern: str, host: str) -> bool:
    return fnmatchcase(host, pattern.lower().replace("[", "[[]"))


class Address:
    """A URL, with its host spelt as the server's rules spell it."""

    def __init__(self, parts: SplitResult) -> None:
        name = (parts.hostname or "").rstrip(".")
        usual = USUAL_PORTS.get(parts.scheme)
        self.is_loopback = LOOPBACK.fullmatch(name) is not None
        self.name = f"[{name}]" if ":" in name else name
        self.with_port = f"{self.name}:{parts.port or usual}"
        self.host = self.name if parts.port in (None, usual) else self.with_port
        self.path = parts.path
        self.query = f"?{parts.query}" if parts.query else ""

    def below(self, host: str, path: str) -> str | None:
        """The rest of this URL, if it lies at that host and path."""
        is_below = f"{self.path}/".startswith(f"{path}/") and matches(host, self.host)
        return self.path[len(path) :] + self.query if is_below else None


def base_url_variables(scope: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """The host and path in each variable such as OPENAI_BASE_URL, with the scope's own URL for it."""
    found = [
        (Address(urlsplit(os.environ[name].rstrip("/"))), url)
        for name, url in scope["env"].items()
        if url.startswith(f"{scope['url']}/") and "://" in os.environ.get(name, "")
    ]
    return sorted(((given.host, given.path, url) for given, url in found), key=lambda base: -len(base[1]))


def destination(scope: Mapping[str, Any], url: str) -> str | None:
    """The URL on the server that answers or refuses a request. None lets it pass."""
    address = Address(urlsplit(url))
    root, rules = scope["url"], scope["hostRules"]
    is_ours = address.with_port == Address(urlsplit(root)).with_port
    # A scope that the URL names comes before the one that intercepts.
    if is_ours and (address.path.startswith("/s/") or "/_tokentape/" in address.path):
        return url
    for known in rules["hosts"]:
        if (rest := address.below(known["host"], known["path"])) is not None:
            return f"{root}/{known['provider']}{rest}"
    for host, path, base_url in base_url_variables(scope):
        if (rest := address.below(host, path)) is not None:
            return base_url + rest
    if is_ours:
        return url
    names = (address.name, address.with_port)
    is_allowed = any(matches(pattern, name) for pattern in rules["allowHosts"] for name in names)
    if address.is_loopback or is_allowed or not rules["strict"]:
        return None
    return f"{root}/_tokentape/proxy/refusals?host={quote(address.host)}"
