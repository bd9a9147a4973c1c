"""The client of the server's control API."""

import json
import re
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

REGEX_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}


class TapeError(Exception):
    """What tokentape refused, or found wrong."""


def as_data(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if not isinstance(value, re.Pattern):
        raise TapeError(f"a {type(value).__name__} cannot be sent to the server; give JSON data")
    if value.flags & re.VERBOSE:
        raise TapeError("the server reads patterns as JavaScript does, which has no re.VERBOSE")
    flags = "".join(letter for flag, letter in REGEX_FLAGS.items() if value.flags & flag)
    return {"regex": value.pattern, "flags": flags}


class Control:
    """Calls one server from any thread, on connections that are kept alive."""

    def __init__(self, url: str, token: str | None) -> None:
        parts = urlsplit(url)
        if parts.scheme != "http" or not parts.netloc:
            raise TapeError(f"TOKENTAPE_URL must be like http://127.0.0.1:8273, not {url!r}")
        self.host = parts.netloc
        self.headers = {"x-tokentape-token": token} if token else {}
        self._idle: list[HTTPConnection] = []

    def call(self, scope_url: str, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body, default=as_data).encode()
        try:
            status, content = self._send(method, f"{urlsplit(scope_url).path}/_tokentape/{path}", data)
        except (OSError, HTTPException) as error:
            raise TapeError(f"cannot reach tokentape at http://{self.host}: {error}") from None
        try:
            result = None if status == 204 else json.loads(content)
            if status < 300:
                return result
            raise TapeError(result["error"]["message"])  # type: ignore[index]
        except (ValueError, LookupError, TypeError):
            raise TapeError(f"{scope_url} answered {status}; is it tokentape?") from None

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _send(self, method: str, target: str, data: bytes | None) -> tuple[int, bytes]:
        try:
            return self._send_on(self._idle.pop(), method, target, data)
        except (IndexError, ConnectionError):
            # None was idle, or the server had closed it for that.
            return self._send_on(HTTPConnection(self.host), method, target, data)

    def _send_on(
        self, connection: HTTPConnection, method: str, target: str, data: bytes | None
    ) -> tuple[int, bytes]:
        try:
            connection.request(method, target, data, self.headers)
            response = connection.getresponse()
            content = response.read()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        return response.status, content
