"""A scope on the server: what the `tape` fixture gives."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import fields
from .control import Control
from .data import as_record, as_reply, respelt
from .errors import TapeError, for_pytest
from .hosts import Routes
from .interception import Interception, open_run
from .run import is_summarised, report
from .sweep import Sweep, SweepOptions, SweepReport, in_thread

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .types import Aim, Fault, LoggedRequest, Reply, Rule, ScopeOptions, Settings, When


def given(**named: object) -> dict[str, Any]:
    return {name: value for name, value in named.items() if value is not None}


async def awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


class Tape:
    """One scope's rules, faults, settings and log. The methods that set it up return it, so calls chain."""

    def __init__(self, name: str, routes: Routes) -> None:
        self._routes = routes
        self._interceptions: list[Interception] = []
        self._final_problems: list[str] | None = None
        self.name = name
        self.url = routes.url

    @classmethod
    def described(cls, control: Control, description: dict[str, Any]) -> Tape:
        return cls(description["name"], Routes(control, description["url"], description))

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
        return self._add(given(reply=reply, when=when))

    def script(self, steps: Sequence[Reply], *, when: When | None = None) -> Tape:
        """Answers with each of these replies once, in order."""
        return self._add(given(script=steps, when=when))

    def fail(
        self, fault: Fault | Sequence[Fault], when: When | Aim | None = None, *, nth: int | None = None
    ) -> Tape:
        """Injects a fault, or several, into one request. Calls queue up, one request each."""
        aim = respelt(when, fields.RULE["when"])
        if nth is not None:
            aim = {**(aim if isinstance(aim, Mapping) else given(prompt=aim)), "nth": nth}
        self._call("POST", "faults", given(fault=respelt(fault, fields.FAULT), when=aim))
        return self

    def rule(self, rule: Rule) -> Tape:
        """Adds a rule in its long form, which can have faults, a count and a chance."""
        return self._add(dict(rule))

    def configure(self, settings: Settings | None = None, /, **named: Unpack[Settings]) -> Tape:
        """Changes settings for this scope, and the scopes below it."""
        return self._change("PATCH", "settings", respelt({**(settings or {}), **named}, fields.SETTINGS))

    def reset(self) -> Tape:
        """Goes back to how the scope began, which also forgets its misses."""
        return self._change("POST", "reset")

    @property
    def requests(self) -> list[LoggedRequest]:
        """The log as it stands, oldest first."""
        log: list[LoggedRequest] = as_record(self._call("GET", "requests"), fields.LOGGED_REQUEST)
        return log

    def ended(self, request: LoggedRequest) -> LoggedRequest:
        """The same request, once its response has ended."""
        path = f"requests/{request['id']}/ended"
        ended: LoggedRequest = as_record(self._call("GET", path), fields.LOGGED_REQUEST)
        return ended

    def problems(self) -> list[str]:
        """Misses, faults that never struck and unused steps, here and in the scopes below."""
        if self._final_problems is not None:
            return self._final_problems
        return [for_pytest(problem) for problem in self._call("GET", "verdict")["problems"]]

    def verify(self) -> None:
        if problems := self.problems():
            raise TapeError("\n".join(problems))

    def intercept(self) -> Interception:
        """Answers this process's requests to providers' hosts, until it is stopped or the scope closes."""
        self._interceptions.append(Interception(self._routes))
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

    def scope(self, **settings: Unpack[ScopeOptions]) -> Tape:
        """A scope below this one, with its rules and settings but not its `fail` calls."""
        opened = self._call("POST", "scopes", respelt(settings, fields.SETTINGS))
        return Tape.described(self._routes.control, opened)

    def close(self, *, passed: bool | None = None) -> None:
        """Ends open streams, and frees the scope. Cassettes are updated only for a test that `passed`."""
        query = "" if passed is None else f"?passed={passed}&summary={is_summarised()}".lower()
        try:
            if self._final_problems is None:
                verdict = self._call("DELETE", f"scope{query}")
                self._final_problems = [for_pytest(problem) for problem in verdict["problems"]]
                report(verdict)
        finally:
            self._stop_intercepting()

    def __enter__(self) -> Tape:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: str, path: str, body: object = None) -> Any:
        return self._routes.control.call(self.url, method, path, body)

    @property
    def _description(self) -> Mapping[str, Any]:
        """A scope that was opened ahead has made do with the root's."""
        if self._routes.described["url"] != self.url:
            self._routes.follow(self._call("GET", "scope"))
        return self._routes.described

    def _add(self, rule: dict[str, Any]) -> Tape:
        if "reply" in rule:
            rule["reply"] = as_reply(rule["reply"])
        if isinstance(rule.get("script"), list | tuple):
            rule["script"] = [as_reply(step) for step in rule["script"]]
        self._call("POST", "rules", respelt(rule, fields.RULE))
        return self

    def _change(self, method: str, path: str, body: object = None) -> Tape:
        self._call(method, path, body)
        # Settings decide the base URLs, and which hosts are refused.
        self._routes.follow(self._call("GET", "scope"))
        return self

    def _stop_intercepting(self) -> None:
        for interception in self._interceptions:
            interception.stop()

    def _sweep(self, start: Callable[[Tape], Future[Any]], options: SweepOptions) -> SweepReport:
        @contextmanager
        def start_run(description: dict[str, Any]) -> Iterator[Future[Any]]:
            scope = Tape.described(self._routes.control, description)
            try:
                with open_run(scope._routes):
                    yield start(scope)
            finally:
                scope._stop_intercepting()

        return Sweep(self._call, start_run, options).drive()
