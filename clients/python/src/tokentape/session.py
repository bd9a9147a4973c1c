"""One pytest process's server, and the scopes that it opens there."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import pytest

from .control import Control
from .data import as_data
from .errors import TapeError, for_pytest
from .hosts import Routes
from .interception import set_hooks
from .naming import Node, marked_settings, steps_of_test, uses_tape
from .options import HINTS, option_settings, server_arguments
from .server import Server
from .sweep import in_thread
from .tape import Tape

# The server frees a scope that stays idle, as one may while a debugger waits.
LONGEST_WAIT_S = 60


class OpenedAhead(NamedTuple):
    name: str
    settings: dict[str, Any]
    since: float


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


class Session:
    """In replay a marked test costs at most one call, which frees earlier scopes and opens later ones."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.server: Server | None = None
        self._resources = ExitStack()
        self._started_with: dict[str, str] | None = None
        self._root: Tape | None = None
        self._keys: dict[str, str] = {}
        self._early: Future[Tape] | None = None
        self._ahead: dict[pytest.Item, OpenedAhead] = {}
        self._unneeded: list[str] = []

    def start_early(self) -> None:
        """Lets Node start while pytest collects. A fault is told when a test needs the server."""
        if not (self._started_with or self._root or os.environ.get("TOKENTAPE_URL")):
            with suppress(TapeError):
                server = self._start()
                self._early = in_thread(lambda: self._connect(server.url))

    def _connect(self, url: str) -> Tape:
        control = Control(url, os.environ.get("TOKENTAPE_TOKEN"))
        self._resources.callback(control.close)
        if self.config.option.tape_record:
            control.call(url, "PATCH", "settings", {"record": False})
        return Tape.described(control, control.call(url, "GET", "scope"))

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
        early, self._early = self._early, None
        # The server reads keys from its environment, which a test module may have loaded since.
        if early and not early.exception() and self._started_with == environment():
            self._root = early.result()
        else:
            self.close()
            self._root = self._connect(os.environ.get("TOKENTAPE_URL", "").rstrip("/") or self._start().url)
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

    def open(self, item: pytest.Item) -> Tape:
        settings = self.settings_of(item)
        ahead = self._ahead.get(item)
        if not ahead or ahead.settings != settings or time.monotonic() - ahead.since > LONGEST_WAIT_S:
            return self.root.scope(**settings)
        name = self._ahead.pop(item).name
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

    def pass_over(self, item: pytest.Item) -> None:
        """Frees a scope that was opened for a test which did not take it."""
        if ahead := self._ahead.pop(item, None):
            self._unneeded.append(ahead.name)

    def judge(self, tape: Tape, following: Sequence[pytest.Item] = ()) -> tuple[list[str], list[str]]:
        """A test's problems so far, and the takes that it has yet to play."""
        if tape._final_problems is not None:
            return list(tape._final_problems), []
        wanted = {}
        for item in following if self.only_replays else ():
            # That test will fail by itself for a bad marker.
            with suppress(TapeError):
                if item not in self._ahead and uses_tape(item):
                    json.dumps(settings := self.settings_of(item), default=as_data)
                    wanted[item] = settings
        released, self._unneeded = self._unneeded, []
        tape._routes.unsettled.clear()
        result = tape._call("POST", "handover", {"release": released, "next": list(wanted.values())})
        opened = zip(wanted.items(), result["next"], strict=True)
        for (item, settings), name in opened:
            if name:
                self._ahead[item] = OpenedAhead(name, settings, time.monotonic())
        return [for_pytest(problem) for problem in result["problems"]], result["unplayed"]

    def needs_call(self, tape: Tape, item: pytest.Item, following: pytest.Item | None) -> bool:
        """A test needs no verdict if all that it sent was replayed whole."""
        if not self.only_replays or tape._routes.unsettled:
            return True
        is_exhaustive = self.root._description["exhaustive"] or self.config.option.tape_exhaustive
        if is_exhaustive or any("exhaustive" in marker.kwargs for marker in item.iter_markers("tape")):
            return True
        return following is not None and following not in self._ahead and uses_tape(following)

    def problems_of(self, tape: Tape) -> list[str]:
        """Of a test that failed, and so cannot be expected to have played all its takes."""
        return self.judge(tape)[0]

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
        if self._early:
            wait([self._early])
        was_used, self._root, self.server, self._early = self._root, None, None, None
        try:
            self._resources.close()
        except TapeError:
            if was_used:
                raise
