"""One pytest process's server, and the scopes that it opens there."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import pytest

from .control import Control
from .errors import TapeError, for_pytest
from .hosts import Routes
from .interception import set_hooks
from .naming import Node, marked_settings, steps_of_test
from .options import HINTS, option_settings, server_arguments
from .server import Server
from .tape import Tape


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


class Session:
    """In replay a marked test costs one call: its verdict, which frees the last scope and opens the next."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.server: Server | None = None
        self._resources = ExitStack()
        self._started_with: dict[str, str] | None = None
        self._root: Tape | None = None
        self._keys: dict[str, str] = {}
        self._next: tuple[dict[str, Any], str] | None = None
        self._unneeded: list[str] = []

    def start_early(self) -> None:
        """Lets Node start while pytest collects. A fault is told when a test needs the server."""
        if not (self._started_with or self._root or os.environ.get("TOKENTAPE_URL")):
            with suppress(TapeError):
                self._start()

    def _start(self) -> Server:
        self._started_with = environment()
        self.server = Server(server_arguments(self.config), self.config.rootpath)
        self._resources.callback(self.server.stop)
        return self.server

    @property
    def root(self) -> Tape:
        """The scope above every test's: that of TOKENTAPE_URL, or else of a server for this process."""
        if self._root:
            return self._root
        set_hooks()
        # The server reads keys from its environment, which a test module may have loaded since.
        if self.server and (self._started_with != environment() or self.server.has_ended()):
            self.server = None
            with suppress(TapeError):
                self._resources.close()
        url = os.environ.get("TOKENTAPE_URL", "").rstrip("/") or (self.server or self._start()).url
        control = Control(url, os.environ.get("TOKENTAPE_TOKEN"))
        self._resources.callback(control.close)
        if self.config.option.tape_record:
            control.call(url, "PATCH", "settings", {"record": False})
        self._root = Tape.described(control, control.call(url, "GET", "scope"))
        self._keys = {
            name: value
            for name, value in self._root.env.items()
            if name.endswith(("_API_KEY", "_TOKEN", "AWS_CONFIG_FILE"))
        }
        return self._root

    @property
    def only_replays(self) -> bool:
        is_writing = self.config.option.tape_record or os.environ.get("TOKENTAPE_UPDATE")
        return self.server is not None and not is_writing

    def settings(self, node: Node, steps: dict[str, list[str]]) -> dict[str, Any]:
        """Of a scope that has cassettes."""
        given, marked = option_settings(self.config), marked_settings(node)
        if "allowHosts" in given and isinstance(marked.get("allowHosts"), list):
            marked["allowHosts"] += given["allowHosts"]
        own = {"record": True, **HINTS} if self.root and self.server else {}
        return {**steps, "strict": True, **own, **given, **marked}

    def settings_of(self, item: pytest.Item) -> dict[str, Any]:
        is_marked = item.get_closest_marker("tape")
        return (
            self.settings(item, steps_of_test(item)) if is_marked else {"record": False, "exhaustive": False}
        )

    def open(self, settings: dict[str, Any]) -> Tape:
        if not self._next or self._next[0] != settings:
            return self.root.scope(**settings)
        name, self._next = self._next[1], None
        above = self.root._routes
        routes = Routes(
            above.control,
            # Only a server of our own opens scopes ahead, and its root has no path.
            f"{above.url}/s/{name}",
            above.described,
            strict=settings.get("strict", above.rules["strict"]),
            allowHosts=[*above.rules["allowHosts"], *settings.get("allowHosts", [])],
        )
        return Tape(name, routes)

    def judge(self, tape: Tape, following: pytest.Item | None) -> tuple[list[str], list[str]]:
        """A test's problems so far, and the takes that it has yet to play."""
        if tape._final_problems is not None:
            return list(tape._final_problems), []
        settings = None
        # That test will fail by itself for a bad marker.
        with suppress(TapeError):
            settings = self.settings_of(following) if following and self.only_replays else None
        if self._next:
            self._unneeded.append(self._next[1])
        body = {"release": self._unneeded, **({"next": settings} if settings else {})}
        self._next, self._unneeded = None, []
        result = tape._call("POST", "handover", body)
        if settings and "next" in result:
            self._next = (settings, result["next"])
        return [for_pytest(problem) for problem in result["problems"]], result["unplayed"]

    def problems_of(self, tape: Tape) -> list[str]:
        """Of a test that failed, and so cannot be expected to have played all its takes."""
        return self.judge(tape, None)[0]

    def release(self, tape: Tape) -> None:
        """For a scope that has had its last verdict, and has nothing to write."""
        self._unneeded.append(tape.name)

    @contextmanager
    def placeholder_keys(self, *, replaces: bool) -> Iterator[None]:
        """A client needs some key, and one that gets past the guard must not have the real one."""
        # OpenAI's module-level client refuses to choose when it sees both its own key and Azure's.
        uses_azure = os.environ.get("AZURE_OPENAI_ENDPOINT") or os.environ.get("AZURE_OPENAI_API_KEY")
        unused = "OPENAI_API_KEY" if uses_azure else "AZURE_OPENAI_API_KEY"
        before = {name: os.environ.get(name) for name in self._keys}
        changed = [name for name, old in before.items() if (name != unused if old is None else replaces)]
        for name in changed:
            os.environ[name] = self._keys[name]
        try:
            yield
        finally:
            for name in changed:
                # A key that a wider fixture has set for its tests stays.
                if replaces or os.environ.get(name) == self._keys[name]:
                    if (old := before[name]) is None:
                        os.environ.pop(name, None)
                    else:
                        os.environ[name] = old

    def close(self) -> None:
        """Raises if a take could not be written."""
        was_used, self._root, self.server, self._next = self._root, None, None, None
        try:
            self._resources.close()
        except TapeError:
            if was_used:
                raise
