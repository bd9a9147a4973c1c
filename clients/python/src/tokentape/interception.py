"""Which scope gets this process's requests to fixed hosts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .control import TapeError
from .patches import Redirect, patch_libraries

Target = Callable[[str], Redirect | None]

_targets: list[Target] = []
_open_runs: list[Target] = []
# It outlasts the run, so that code that hung can never go on to a real host.
_own_run: ContextVar[Target | None] = ContextVar("tokentape_run", default=None)


def redirect(url: str) -> Redirect | None:
    if own := _own_run.get():
        return own(url)
    runs = [target(url) for target in list(_open_runs)]
    if any(other != runs[0] for other in runs):
        raise TapeError("a thread that belongs to no run of the sweep made a request; pass concurrency=1")
    if runs:
        return runs[0]
    return next((target(url) for target in _targets[-1:]), None)


class Interception:
    """Takes the requests of every thread until it is stopped, or a later one begins."""

    def __init__(self, target: Target) -> None:
        patch_libraries(redirect)
        # A function of its own, so that two interceptions of one scope stop apart.
        self._target: Target = lambda url: target(url)
        _targets.append(self._target)

    def stop(self) -> None:
        if self._target in _targets:
            _targets.remove(self._target)

    def __enter__(self) -> "Interception":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextmanager
def open_run(target: Target) -> Iterator[None]:
    """Gives one run of a sweep the requests of this context, and of those that are copied from it."""
    patch_libraries(redirect)
    token = _own_run.set(target)
    _open_runs.append(target)
    try:
        yield
    finally:
        _open_runs.remove(target)
        _own_run.reset(token)
