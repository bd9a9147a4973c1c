"""Whose request is this? The answer follows a test into its threads, tasks and pools."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from .hooks import Method, wrap
from .hosts import Routes

ATTRIBUTE = "_tokentape_owner"


@dataclass(eq=False)
class Owner:
    """A test, a fixture that tests share, or one run of a sweep."""

    kind: Literal["test", "fixture", "run"]
    name: str
    routes: Routes
    has_ended: bool = False


_owner: ContextVar[Owner | None] = ContextVar("tokentape_owner")


def current_owner() -> Owner | None:
    return _owner.get(getattr(threading.current_thread(), ATTRIBUTE, None))


@contextmanager
def acting_for(owner: Owner | None) -> Iterator[None]:
    """The thread is marked too, for code that runs in a context which was made earlier."""
    thread = threading.current_thread()
    before, token = getattr(thread, ATTRIBUTE, None), _owner.set(owner)
    setattr(thread, ATTRIBUTE, owner)
    try:
        yield
    finally:
        setattr(thread, ATTRIBUTE, before)
        # An async test that asks for `tape` by name has entered this in a context that is gone.
        with suppress(ValueError):
            _owner.reset(token)


def hand_over(to: Owner | None) -> None:
    """A server or a worker that outlives its test goes on to work for whoever calls on it."""
    if (owner := current_owner()) and (owner.has_ended or owner.kind == "fixture"):
        _owner.set(to)


def follow_threads(threading: Any) -> None:
    def start(original: Method, thread: Any) -> Any:
        setattr(thread, ATTRIBUTE, current_owner())
        return original(thread)

    wrap(threading.Thread, "start", start)


def follow_pools(futures: Any) -> None:
    def submit(original: Method, pool: Any, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        owner = current_owner()

        def run(*args: Any, **kwargs: Any) -> Any:
            with acting_for(owner):
                return job(*args, **kwargs)

        return original(pool, run, *args, **kwargs)

    wrap(futures.ThreadPoolExecutor, "submit", submit)


def follow_queues(queues: Any) -> None:
    def put(original: Method, queue: Any, item: Any) -> Any:
        setattr(queue, ATTRIBUTE, current_owner())
        return original(queue, item)

    def get(original: Method, queue: Any) -> Any:
        if (giver := getattr(queue, ATTRIBUTE, None)) and not giver.has_ended:
            hand_over(giver)
        return original(queue)

    for kind in (queues.Queue, queues.PriorityQueue, queues.LifoQueue):
        wrap(kind, "_put", put)
        wrap(kind, "_get", get)
