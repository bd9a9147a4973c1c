"""Runs the code under test in the scopes that a sweep on the server opens, strikes and judges."""

import contextlib
import contextvars
import json
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from .data import camel_case, respelt
from .errors import TapeError
from .fields import FAULT

if TYPE_CHECKING:
    from .types import Fault

DEFAULT_CONCURRENCY = 16

Call = Callable[..., Any]
Start = Callable[[dict[str, Any]], contextlib.AbstractContextManager[Future[Any]]]


class SweepOptions(TypedDict, total=False):
    compare: Callable[[Any, Any], object]
    deadline_ms: float
    give_up_ms: float
    concurrency: int
    faults: "Sequence[Fault]"
    skip: Sequence[str]
    positions: Literal["telling", "every"]
    speed: float | Literal["max"]
    baseline: str | os.PathLike[str]
    update_baseline: bool


@dataclass(frozen=True)
class SweepRun:
    fault: dict[str, Any]
    request: int
    outcome: Literal["recovered", "raised", "wrong", "hung"]
    is_finding: bool
    is_known: bool
    summary: str
    reproduce: str
    result: Any
    error: BaseException | None


@dataclass(frozen=True, repr=False)
class SweepReport:
    ok: bool
    expected: Any
    requests: list[str]
    runs: list[SweepRun]
    unjudged: list[dict[str, Any]]
    text: str

    @property
    def findings(self) -> list[SweepRun]:
        return [run for run in self.runs if run.is_finding and not run.is_known]

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return self.ok


def in_thread(function: Callable[[], Any]) -> Future[Any]:
    """The thread is a daemon, so that code that hangs cannot keep pytest from ending."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future


def shown(result: object) -> object:
    """What JSON cannot carry is shown as text. Results are compared here, as they are."""
    try:
        return json.loads(json.dumps(result, allow_nan=False))
    except (TypeError, ValueError):
        return repr(result)


def read_baseline(file: Path, *, may_be_missing: bool) -> object:
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError:
        if may_be_missing:
            return {"findings": []}
        raise TapeError(
            f"there is no baseline {file}; to write it, sweep with update_baseline=True"
        ) from None
    except (OSError, ValueError) as error:
        raise TapeError(f"cannot read the baseline {file}: {error}") from None


@dataclass
class Sweep:
    call: Call
    start: Start
    options: SweepOptions
    results: dict[int | None, Any] = field(default_factory=dict)
    errors: dict[int | None, BaseException] = field(default_factory=dict)

    def drive(self) -> SweepReport:
        concurrency = self.options.get("concurrency", DEFAULT_CONCURRENCY)
        given = {camel_case(name): value for name, value in self.options.items()}
        body = {**given, "concurrency": concurrency, "compare": True, "language": "python"}
        if "faults" in body:
            body["faults"] = respelt(body["faults"], FAULT)
        file, is_update = self.options.get("baseline"), self.options.get("update_baseline", False)
        if file is not None:
            body["baseline"] = read_baseline(Path(file), may_be_missing=is_update)
        elif is_update:
            raise TapeError("sweep: update_baseline needs the baseline's file")
        path = f"sweeps/{self.call('POST', 'sweeps', body)['id']}"
        try:
            workers = [in_thread(lambda: self.work(path)) for _ in range(concurrency)]
            last = wait(workers, return_when=FIRST_COMPLETED).done.pop().result()
            if file is not None and is_update:
                text = json.dumps(last["baseline"], indent=2, ensure_ascii=False)
                Path(file).write_text(f"{text}\n", encoding="utf-8")
            return self.report(last["report"])
        finally:
            with contextlib.suppress(TapeError):
                self.call("DELETE", path)

    def work(self, path: str) -> Any:
        compare = self.options.get("compare", lambda expected, actual: expected == actual)
        answer: dict[str, Any] = {}
        while "report" not in (task := self.call("POST", f"{path}/next", answer)):
            if "run" in task:
                answer = self.perform(path, task["task"], task["run"])
            else:
                pair = (self.results.get(task["compare"][side]) for side in ("expected", "actual"))
                answer = {"result": bool(compare(*pair))}
            answer["task"] = task["task"]
        return task

    def perform(self, path: str, task: int, scope: dict[str, Any]) -> dict[str, Any]:
        with self.start(scope) as run:
            over = in_thread(lambda: self.call("GET", f"{path}/tasks/{task}/over"))
            wait([run, over], return_when=FIRST_COMPLETED)
            if not run.done():
                run.cancel()
                return {}
        try:
            self.results[task] = run.result()
        except BaseException as error:
            self.errors[task] = error
            return {"error": f"{type(error).__name__}: {error}"}
        return {"result": shown(self.results[task])}

    def report(self, sent: dict[str, Any]) -> SweepReport:
        runs = [
            SweepRun(
                **{name: run[name] for name in ("fault", "request", "outcome", "summary", "reproduce")},
                is_finding=run["isFinding"],
                is_known=run.get("isKnown", False),
                result=self.results.get(run.get("task")),
                error=self.errors.get(run.get("task")),
            )
            for run in sent["runs"]
        ]
        expected = self.results[sent["expected"]]
        return SweepReport(sent["ok"], expected, sent["requests"], runs, sent["unjudged"], sent["text"])
