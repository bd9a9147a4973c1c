"""Which scope gets this process's requests to fixed hosts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

from . import hooks
from .control import is_own_traffic
from .errors import TapeError
from .guard import guard_sockets
from .hosts import Redirect, Routes
from .owners import Owner, acting_for, current_owner, follow_pools, follow_queues, follow_threads
from .patches import CLIENTS

Choice = TypeVar("Choice")

_interceptions: list["Interception"] = []
_open_runs: list[Routes] = []
# What must fail the whole run, since no test is left to fail and the app may swallow the error.
late_calls: list[str] = []


class RefusedError(TapeError, ConnectionError):
    """A connection that tokentape did not let through."""


def decide(choose: Callable[[Routes], Choice | None], host: str) -> Choice | None:
    owner = current_owner()
    # A run that hung stays with its own closed scope, so that it can never go on to a real host.
    if owner and owner.kind == "run":
        return choose(owner.routes)
    if owner and owner.has_ended and (owner.kind == "test" or not _interceptions):
        if choose(owner.routes) is None:
            return None
        late_calls.append(
            f"A request to {host} was refused: it comes from {owner.name}, which has ended. Join or cancel "
            "that work there. If tests share a worker, start it in a fixture of a wider scope."
        )
        raise RefusedError(late_calls[-1])
    if runs := [choose(routes) for routes in list(_open_runs)]:
        if any(other != runs[0] for other in runs):
            raise TapeError("a thread that belongs to no run of the sweep made a request; pass concurrency=1")
        return runs[0]
    for interception in _interceptions[-1:]:
        return choose(interception.routes)
    return choose(owner.routes) if owner else None


def redirect(url: str) -> Redirect | None:
    if is_own_traffic():
        return None
    return decide(lambda routes: routes.redirect(url), urlsplit(url).netloc.rpartition("@")[2].rstrip(":"))


def check_connection(host: str, port: int) -> None:
    """Tells the scope before the client hears, so that its verdict holds the refusal."""

    def report(routes: Routes) -> tuple[Routes, str] | None:
        return (routes, url) if (url := routes.refusal(host, port)) else None

    if not is_own_traffic() and (refused := decide(report, host)):
        routes, url = refused
        try:
            routes.control.call(routes.url, "GET", url.partition("/_tokentape/")[2])
        except TapeError as error:
            raise RefusedError(str(error)) from None
        raise RefusedError(f"A request to {host} was refused.")


PATCHES: hooks.Patches = {
    **{name: partial(patch, route=redirect) for name, patch in CLIENTS.items()},
    "socket": lambda _: guard_sockets(check_connection),
    "threading": follow_threads,
    "concurrent.futures.thread": follow_pools,
    "queue": follow_queues,
    "asyncio.queues": follow_queues,
}


def set_hooks() -> None:
    """Done for each test, since another mocking library may have put an original back."""
    hooks.apply(PATCHES)


class Interception:
    """Takes the requests of every thread until it is stopped, or a later one begins."""

    def __init__(self, routes: Routes) -> None:
        set_hooks()
        self.routes = routes
        _interceptions.append(self)

    def stop(self) -> None:
        if self in _interceptions:
            _interceptions.remove(self)

    def __enter__(self) -> "Interception":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextmanager
def open_run(routes: Routes) -> Iterator[None]:
    """Gives one run of a sweep the requests of this context, and of all that it starts."""
    set_hooks()
    owner = Owner("run", "a run of the sweep", routes)
    _open_runs.append(routes)
    try:
        with acting_for(owner):
            yield
    finally:
        owner.has_ended = True
        _open_runs.remove(routes)
