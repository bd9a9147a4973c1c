"""The fixtures, the marker and the hooks."""

import atexit
import inspect
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from . import run
from .errors import TapeError, for_pytest
from .interception import Interception, late_calls, set_hooks
from .naming import steps_of_fixture, uses_tape
from .options import add_options, check_options
from .owners import Owner, acting_for
from .pruning import leave_prunes_server
from .session import Session
from .tape import Tape

SECTION = "tokentape"
SCOPES_AHEAD = 25
NAMES_TAPE = re.compile(rb"\btape(?:_server)?\b")


@dataclass
class Running:
    tape: Tape
    interception: Interception
    has_passed: bool = False
    has_failed: bool = False
    # Whether its verdict can still change, other than by a request that is intercepted.
    is_open: bool = False


SESSION = pytest.StashKey[Session]()
RUN_FILE = pytest.StashKey[Path]()
# For each fixture's name, the marked tests that use it.
MARKED_USERS = pytest.StashKey[dict[str, list[pytest.Item]]]()
RUN_FAILURES = pytest.StashKey[list[str]]()
RUNNING = pytest.StashKey[Running]()
FOLLOWING = pytest.StashKey[pytest.Item | None]()
PLACE = pytest.StashKey[int]()
HAS_TEARDOWN = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    leave_prunes_server(early_config.rootpath)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "tape(**settings): replay this test's own cassettes, and fail on a miss"
    )
    check_options(config)
    stack = ExitStack()
    config.add_cleanup(stack.close)
    config.stash[SESSION] = Session(config)
    config.stash[RUN_FAILURES] = []
    config.stash[MARKED_USERS] = {}
    stack.callback(config.stash[SESSION].close)
    if config.option.tape_update:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("TOKENTAPE_UPDATE", "wording" if config.option.tape_wording else "1")
    # Else the summary is for the command around pytest, or for the controller of this worker.
    if not run.is_summarised():
        config.stash[RUN_FILE] = stack.enter_context(run.own_file())


def prepare(config: pytest.Config) -> None:
    # Early, so that the guard knows the name behind each connection that is opened before a test.
    set_hooks()
    if not config.option.collectonly and not config.option.tape_record:
        config.stash[SESSION].start_early()


def is_set_up_for_tapes(config: pytest.Config) -> bool:
    names = ["cassettes", "tokentape.config.json", "tokentape.config.yaml"]
    is_named = config.getini("tape_cassettes") or config.getini("tape_config")
    return bool(is_named) or any((config.rootpath / name).exists() for name in names)


def pytest_collectstart(collector: pytest.Collector) -> None:
    """Importing a module takes longer than Node takes to start, so this guesses whether it will need us."""
    if isinstance(collector, pytest.Module) and not collector.config.stash[SESSION].server:
        with suppress(OSError):
            if is_set_up_for_tapes(collector.config) or NAMES_TAPE.search(collector.path.read_bytes()):
                prepare(collector.config)


def pytest_collection_finish(session: pytest.Session) -> None:
    for place, item in enumerate(session.items):
        item.stash[PLACE] = place
        if item.get_closest_marker("tape"):
            for name in getattr(item, "fixturenames", ()):
                session.config.stash[MARKED_USERS].setdefault(name, []).append(item)


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except TapeError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture(scope="session")
def tape_server(pytestconfig: pytest.Config) -> Tape:
    """The scope above every test's: that of TOKENTAPE_URL, or else of a server for this process."""
    with without_traceback():
        return pytestconfig.stash[SESSION].root


@contextmanager
def own_scope(item: pytest.Item) -> Iterator[None]:
    session = item.config.stash[SESSION]
    with without_traceback():
        scope = session.open(item)
        owner = Owner("test", f"the test {item.nodeid}", scope._routes)
        running = item.stash[RUNNING] = Running(scope, scope.intercept())
        with acting_for(owner), session.placeholder_keys(replaces=True):
            yield
            owner.has_ended = True
        del item.stash[RUNNING]
        is_over = running.has_passed and not running.is_open and not scope._routes.unsettled
        if is_over and session.only_replays:
            running.interception.stop()
            session.release(scope)
        else:
            scope.close(passed=running.has_passed)
        if session.server:
            item.add_report_section("teardown", SECTION, session.server.notices())
        if running.has_passed and scope._final_problems:
            scope.verify()


@pytest.fixture(autouse=True)
def _tape_scope(request: pytest.FixtureRequest) -> Iterator[ExitStack]:
    """Ahead of the test's other fixtures, so that their requests are the test's."""
    with ExitStack() as stack:
        if uses_tape(request.node):
            stack.enter_context(own_scope(request.node))
        yield stack


@pytest.fixture
def tape(request: pytest.FixtureRequest, _tape_scope: ExitStack) -> Tape:
    """This test's own scope, which also answers its requests to providers' hosts."""
    if RUNNING not in request.node.stash:
        _tape_scope.enter_context(own_scope(request.node))
    running: Running = request.node.stash[RUNNING]
    running.is_open = True
    return running.tape


def share_scope(fixturedef: Any, request: Any) -> Generator[None, Any, Any]:
    """Gives a fixture that marked tests share a scope, for its set-up and its teardown."""
    session: Session = request.config.stash[SESSION]
    with without_traceback():
        scope = session.root.scope(**session.settings(request.node, steps_of_fixture(request)))
    owner = Owner("fixture", f"the fixture {request.fixturename}", scope._routes)
    failures_before, is_set_up, at_work = request.session.testsfailed, False, ExitStack()

    def begin() -> None:
        at_work.enter_context(acting_for(owner))
        at_work.enter_context(scope.intercept())

    def end() -> None:
        at_work.close()
        owner.has_ended = True
        with without_traceback():
            scope.close(passed=is_set_up and request.session.testsfailed == failures_before)
            if is_set_up:
                scope.verify()

    # Finalizers run last to first, and the fixture's own come between these two.
    fixturedef.addfinalizer(end)
    try:
        with at_work, session.placeholder_keys(replaces=False):
            begin()
            result = yield
    except Exception:
        with suppress(TapeError):
            request._pyfuncitem.add_report_section("setup", SECTION, "\n".join(session.problems_of(scope)))
        raise
    finally:
        fixturedef.addfinalizer(begin)
    is_set_up = True
    return result


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: Any) -> Generator[None, Any, Any]:
    function, item = inspect.unwrap(fixturedef.func), request._pyfuncitem
    # pytest's own fixtures send nothing, but for those that it makes of `setup_class` and the like.
    is_foreign = getattr(function, "__module__", "").startswith(("_pytest.", "tokentape."))
    if is_foreign and not fixturedef.argname.startswith(("_xunit_", "_unittest_")):
        return (yield)
    if request.scope == "function":
        yields = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        if yields or "request" in fixturedef.argnames:
            item.stash[HAS_TEARDOWN] = True
        return (yield)
    users = request.config.stash[MARKED_USERS].get(fixturedef.argname, ())
    if item.get_closest_marker("tape") or any(request.node in user.listchain() for user in users):
        return (yield from share_scope(fixturedef, request))
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.stash[FOLLOWING] = nextitem


def tests_after(item: pytest.Item) -> list[pytest.Item]:
    """An xdist worker knows only its next one."""
    if not (following := item.stash.get(FOLLOWING, None)):
        return []
    place = None if hasattr(item.config, "workerinput") else following.stash.get(PLACE, None)
    return [following] if place is None else item.session.items[place : place + SCOPES_AHEAD]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judges the test as it returns, since a fixture can only give an error beside a pass."""
    session = item.config.stash[SESSION]
    try:
        yield
    except (Exception, pytest.fail.Exception):
        if running := item.stash.get(RUNNING, None):
            with suppress(TapeError):
                item.add_report_section("call", SECTION, "\n".join(session.problems_of(running.tape)))
        raise
    if running := item.stash.get(RUNNING, None):
        problems: list[str] = []
        unplayed: list[str] = []
        with without_traceback():
            if running.is_open or session.needs_call(running.tape, item, item.stash.get(FOLLOWING, None)):
                problems, unplayed = session.judge(running.tape, tests_after(item))
            # A fixture's teardown may play them yet.
            problems += [] if HAS_TEARDOWN in item.stash else unplayed
            if problems:
                raise TapeError("\n".join(problems))
        running.is_open |= bool(unplayed)
        running.has_passed = not running.has_failed


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """A failure of `unittest`, or of a subtest, raises nothing in the hook above."""
    report = yield
    if report.when == "teardown":
        item.config.stash[SESSION].pass_over(item)
    if not report.passed and RUNNING in item.stash:
        item.stash[RUNNING].has_passed = False
        item.stash[RUNNING].has_failed = True
    return report


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    failures = getattr(config, "workeroutput", {})[SECTION] = config.stash[RUN_FAILURES]
    failures += late_calls
    late_calls.clear()
    try:
        config.stash[SESSION].close()
    except TapeError as error:
        failures.append(str(error))
    if failures and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    node.config.stash[RUN_FAILURES] += getattr(node, "workeroutput", {}).get(SECTION, [])


@atexit.register
def fail_for_last_calls() -> None:
    """Python waits for a test's threads only after pytest has chosen its exit status."""
    if late_calls:
        sys.stdout.flush()
        print(*dict.fromkeys(late_calls), sep="\n", file=sys.stderr, flush=True)
        os._exit(1)


def summary_of(config: pytest.Config, *, passed: bool) -> list[str]:
    """Under xdist this process has had no server yet, and otherwise its own has ended."""
    notes = run.read(config.stash[RUN_FILE], passed=passed) if RUN_FILE in config.stash else []
    try:
        return list(config.stash[SESSION].root._call("POST", "summary", notes)) if notes else []
    except TapeError as error:
        return [f"tokentape has no summary: {error}"]


def pytest_terminal_summary(terminalreporter: Any, exitstatus: int, config: pytest.Config) -> None:
    """Shows the run's summary, and the server's notices, which pytest would hide for a test that passed."""
    notices = [
        f"{report.nodeid}: {line}"
        for report in terminalreporter.getreports("")
        for _, text in getattr(report, "get_sections", lambda _: [])(f"Captured {SECTION} teardown")
        for line in text.splitlines()
    ] + [for_pytest(line) for line in summary_of(config, passed=exitstatus == 0)]
    failures = [f"The run fails: {failure}" for failure in dict.fromkeys(config.stash[RUN_FAILURES])]
    if notices or failures:
        terminalreporter.section(SECTION, red=bool(failures))
        terminalreporter.line("\n".join(notices + failures))
