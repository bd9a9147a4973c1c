"""The client of the server's control API."""

import json
import os
from contextvars import ContextVar
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from .data import as_data
from .errors import TapeError, for_pytest

_is_own = ContextVar("tokentape_own_traffic", default=False)
is_own_traffic = _is_own.get


class Control:
    """Calls one server from any thread, on connections that are kept alive."""

    def __init__(self, url: str, token: str | None) -> None:
        parts = urlsplit(url)
        if parts.scheme != "http" or not parts.netloc:
            raise TapeError(f"TOKENTAPE_URL must be like http://127.0.0.1:8273, not {url!r}")
        self.host = parts.netloc
        self.headers = {"x-tokentape-token": token} if token else {}
        # By process, since a forked child must not share its parent's.
        self._idle: dict[int, list[HTTPConnection]] = {}

    def call(self, scope_url: str, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body, default=as_data).encode()
        token = _is_own.set(True)
        try:
            status, content = self._send(method, f"{urlsplit(scope_url).path}/_tokentape/{path}", data)
        except (OSError, HTTPException) as error:
            raise TapeError(f"cannot reach tokentape at http://{self.host}: {error}") from None
        finally:
            _is_own.reset(token)
        try:
            result = None if status == 204 else json.loads(content)
            if status < 300:
                return result
            raise TapeError(for_pytest(result["error"]["message"]))  # type: ignore[index]
        except (ValueError, LookupError, TypeError):
            raise TapeError(f"{scope_url} answered {status}; is it tokentape?") from None

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    def _send(self, method: str, target: str, data: bytes | None) -> tuple[int, bytes]:
        try:
            return self._send_on(self._idle.get(os.getpid(), []).pop(), method, target, data)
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
        self._idle.setdefault(os.getpid(), []).append(connection)
        return response.status, content
