"""A scope on the server: what the `tape` fixture gives."""

from __future__ import annotations

import inspect
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from .control import Control, TapeError
from .hosts import destination
from .interception import Interception, open_run
from .patches import Redirect
from .run import is_summarised, report
from .sweep import Sweep, SweepOptions, SweepReport, in_thread

if TYPE_CHECKING:
    from typing_extensions import NotRequired, Unpack

Reply = str | Mapping[str, Any]
Fault = str | Mapping[str, Any]
When = str | re.Pattern[str] | Mapping[str, Any]


class LoggedRequest(TypedDict):
    """A request as it stood when the log was fetched."""

    id: int
    scope: str
    provider: str
    format: NotRequired[str]
    request: dict[str, Any]
    prompt: str
    system: str
    tools: list[str]
    toolResults: list[dict[str, str]]
    answer: NotRequired[dict[str, Any]]
    source: NotRequired[str]
    cassette: NotRequired[str]
    status: NotRequired[int]
    message: NotRequired[str]
    loosened: list[str]
    faults: list[dict[str, Any]]
    unreached: list[dict[str, Any]]
    events: int
    tokens: int
    timings: dict[str, Any]
    outcome: Literal["streaming", "completed", "aborted", "faulted"]


def given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


async def awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


class Tape:
    """One scope's rules, faults, settings and log. The methods that set it up return it, so calls chain."""

    def __init__(self, control: Control, description: dict[str, Any]) -> None:
        self._control = control
        self._description = description
        self._interceptions: list[Interception] = []
        self._final_problems: list[str] | None = None
        self.name: str = description["name"]
        self.url: str = description["url"]

    def __repr__(self) -> str:
        return f"<Tape {self.url}>"

    @property
    def env(self) -> dict[str, str]:
        """The variables that point a child process at this scope."""
        return dict(self._description["env"])

    def base_url(self, provider: str, format: str | None = None) -> str:
        """What to give an SDK. For Anthropic's SDK on another provider, the format is "messages"."""
        urls: dict[str, dict[str, str]] = self._description["baseURLs"]
        if provider not in urls:
            raise TapeError(f'unknown provider "{provider}"; there are {", ".join(urls)}')
        if format and format not in urls[provider]:
            raise TapeError(f"{provider} has no {format} endpoint")
        return urls[provider][format or "default"]

    def reply(self, reply: Reply, *, when: When | None = None) -> Tape:
        """Answers every request that meets `when`."""
        return self.rule(given(reply=reply, when=when))

    def script(self, steps: Sequence[Reply], *, when: When | None = None) -> Tape:
        """Answers with each of these replies once, in order."""
        return self.rule(given(script=steps, when=when))

    def fail(
        self, fault: Fault | Sequence[Fault], when: When | None = None, *, nth: int | None = None
    ) -> Tape:
        """Injects a fault, or several, into one request. Calls queue up, one request each."""
        if nth is not None:
            when = {**(when if isinstance(when, Mapping) else given(prompt=when)), "nth": nth}
        self._call("POST", "faults", given(fault=fault, when=when))
        return self

    def rule(self, rule: Mapping[str, Any]) -> Tape:
        self._call("POST", "rules", rule)
        return self

    def configure(self, settings: Mapping[str, Any] | None = None, /, **named: Any) -> Tape:
        return self._change("PATCH", "settings", {**(settings or {}), **named})

    def reset(self) -> Tape:
        """Goes back to how the scope began, which also forgets its misses."""
        return self._change("POST", "reset")

    @property
    def requests(self) -> list[LoggedRequest]:
        """The log as it stands, oldest first."""
        log: list[LoggedRequest] = self._call("GET", "requests")
        return log

    def ended(self, request: LoggedRequest) -> LoggedRequest:
        """The same request, once its response has ended."""
        ended: LoggedRequest = self._call("GET", f"requests/{request['id']}/ended")
        return ended

    def problems(self) -> list[str]:
        """Misses, faults that never struck and unused steps, here and in the scopes below."""
        if self._final_problems is not None:
            return self._final_problems
        return list(self._call("GET", "verdict")["problems"])

    def verify(self) -> None:
        if problems := self.problems():
            raise TapeError("\n".join(problems))

    def intercept(self) -> Interception:
        """Answers this process's requests to providers' hosts, until it is stopped or the scope closes."""
        self._interceptions.append(Interception(self._redirect))
        return self._interceptions[-1]

    def sweep(self, subject: Callable[[Tape], object], **options: Unpack[SweepOptions]) -> SweepReport:
        """Calls `subject` under each fault, in threads. An async function gets a new event loop each time."""
        import asyncio

        def run(scope: Tape) -> object:
            result = subject(scope)
            return asyncio.run(awaited(result)) if inspect.isawaitable(result) else result

        return self._sweep(lambda scope: in_thread(lambda: run(scope)), options)

    async def asweep(
        self, subject: Callable[[Tape], Awaitable[object]], **options: Unpack[SweepOptions]
    ) -> SweepReport:
        """As `sweep`, on the running event loop. A run that hangs is cancelled."""
        import asyncio

        async def run(scope: Tape) -> object:
            return await awaited(subject(scope))

        loop = asyncio.get_running_loop()
        return await asyncio.to_thread(
            self._sweep, lambda scope: asyncio.run_coroutine_threadsafe(run(scope), loop), options
        )

    def scope(self, **settings: Any) -> Tape:
        """A scope below this one, with its rules and settings but not its `fail` calls."""
        return Tape(self._control, self._call("POST", "scopes", settings))

    def close(self, *, passed: bool | None = None) -> None:
        """Ends open streams, and frees the scope. Cassettes are updated only for a test that `passed`."""
        query = "" if passed is None else f"?passed={passed}&summary={is_summarised()}".lower()
        try:
            if self._final_problems is None:
                verdict = self._call("DELETE", f"scope{query}")
                self._final_problems = verdict["problems"]
                report(verdict)
        finally:
            self._stop_intercepting()

    def __enter__(self) -> Tape:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: str, path: str, body: object = None) -> Any:
        return self._control.call(self.url, method, path, body)

    def _change(self, method: str, path: str, body: object = None) -> Tape:
        self._call(method, path, body)
        # Settings decide the base URLs, and which hosts are refused.
        self._description = self._call("GET", "scope")
        return self

    def _redirect(self, url: str) -> Redirect | None:
        to = destination(self._description, url)
        return Redirect(to, self._control.headers) if to else None

    def _stop_intercepting(self) -> None:
        for interception in self._interceptions:
            interception.stop()

    def _sweep(self, start: Callable[[Tape], Future[Any]], options: SweepOptions) -> SweepReport:
        @contextmanager
        def start_run(description: dict[str, Any]) -> Iterator[Future[Any]]:
            scope = Tape(self._control, description)
            try:
                with open_run(scope._redirect):
                    yield start(scope)
            finally:
                scope._stop_intercepting()

        return Sweep(self._call, start_run, options).drive()
