"""The fixtures, the marker and the options."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from . import run
from .control import Control, TapeError
from .server import Server
from .tape import Tape

RECORD_HINT = "To record it, run pytest with --tape-record={provider}"
UPDATE_HINT = {
    "update": "run pytest with --tape-update",
    "wording": "run pytest with --tape-update --tape-wording",
}
SECTION = "tokentape"


@dataclass
class Running:
    tape: Tape
    has_passed: bool = False


RUNNING = pytest.StashKey[Running]()
OWN_SERVER = pytest.StashKey[Server]()
RUN_FILE = pytest.StashKey[Path]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tokentape")
    group.addoption(
        "--tape-record",
        action="append",
        metavar="PROVIDER",
        help="let tests marked `tape` record from this provider; repeatable, or separated by commas",
    )
    group.addoption("--tape-overwrite", action="store_true", help="record anew what has a cassette already")
    group.addoption("--tape-upstream", metavar="URL", help="where the one recorded provider is")
    group.addoption(
        "--tape-update",
        action="store_true",
        help="keep the recorded answers over a changed system prompt, tools, settings or model",
    )
    group.addoption(
        "--tape-wording",
        action="store_true",
        help="with --tape-update, also over a change in the user's words or a tool's result",
    )
    parser.addini("tape_cassettes", "the cassette folder, from the rootdir (default: cassettes)")
    parser.addini("tape_config", "tokentape's config file (default: tokentape.config.json or .yaml)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "tape(**settings): replay this test's own cassettes, and fail on a miss"
    )
    options = config.option
    if not options.tape_record and (options.tape_overwrite or options.tape_upstream):
        raise pytest.UsageError("--tape-overwrite and --tape-upstream need --tape-record=PROVIDER")
    if options.tape_record and os.environ.get("TOKENTAPE_URL"):
        raise pytest.UsageError(
            "--tape-record cannot change the server at TOKENTAPE_URL; "
            "unset that, or start the server with `tokentape record PROVIDER` and leave the option out"
        )
    stack = ExitStack()
    config.add_cleanup(stack.close)
    if options.tape_update or options.tape_wording:
        check_update(config)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("TOKENTAPE_UPDATE", "wording" if options.tape_wording else "1")
    # Else the summary is for the command around pytest, or for the controller of this worker.
    if not run.is_summarised():
        config.stash[RUN_FILE] = stack.enter_context(run.own_file())


def check_update(config: pytest.Config) -> None:
    if not config.option.tape_update:
        raise pytest.UsageError("--tape-wording needs --tape-update")
    if config.option.tape_record:
        raise pytest.UsageError("--tape-update calls no provider, so it cannot go with --tape-record")
    if os.environ.get("TOKENTAPE_URL"):
        raise pytest.UsageError(
            "--tape-update cannot change the server at TOKENTAPE_URL; "
            "unset that, or start the server with TOKENTAPE_UPDATE=1 and leave the option out"
        )


def server_arguments(config: pytest.Config) -> list[str]:
    options = config.option
    providers = re.findall(r"[^,\s]+", ",".join(options.tape_record or []))
    flags = {
        "cassettes": config.getini("tape_cassettes"),
        "config": config.getini("tape_config"),
        "upstream": options.tape_upstream,
    }
    return [
        *(["record", *providers] if options.tape_record else ["serve"]),
        *(["--overwrite"] if options.tape_overwrite else []),
        *(f"--{name}={value}" for name, value in flags.items() if value),
    ]


def cassette_steps(request: pytest.FixtureRequest) -> dict[str, list[str]]:
    """Named as `tokentape import` names the cassettes of pytest-recording, and else those of pytest-vcr."""
    *folders, module = Path(os.path.relpath(request.path, request.config.rootpath)).with_suffix("").parts
    title = f"{request.cls.__name__}.{request.node.name}" if request.cls else request.node.name
    return {
        "test": [*folders, module, re.sub(r"""[<>?%*:|"'/\\]""", "-", title)],
        "formerly": [*folders, *title.split("/")],
    }


def scope_settings(request: pytest.FixtureRequest) -> dict[str, Any]:
    markers = list(request.node.iter_markers("tape"))
    if not markers:
        return {"record": False}
    settings: dict[str, Any] = {**cassette_steps(request), "strict": True}
    if OWN_SERVER in request.config.stash:
        settings.update(record=True, recordHint=RECORD_HINT, updateHint=UPDATE_HINT)
    # The test's own marker comes first, and wins over its class's and module's.
    for marker in reversed(markers):
        if marker.args:
            raise TapeError('pytest.mark.tape takes settings by name, such as folder="shared"')
        settings.update(marker.kwargs)
    return settings


def placeholder_keys(scope: Tape) -> dict[str, str]:
    """A client needs some key, and one that gets past the interception must not have the real one."""
    # OpenAI's module-level client refuses to choose when it sees both its own key and Azure's.
    uses_azure = os.environ.get("AZURE_OPENAI_ENDPOINT") or os.environ.get("AZURE_OPENAI_API_KEY")
    unused = "OPENAI_API_KEY" if uses_azure else "AZURE_OPENAI_API_KEY"
    return {
        name: value
        for name, value in scope.env.items()
        if name.endswith(("_API_KEY", "_TOKEN", "AWS_CONFIG_FILE")) and (name != unused or name in os.environ)
    }


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except TapeError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture(scope="session")
def tape_server(pytestconfig: pytest.Config) -> Iterator[Tape]:
    """The scope above every test's: that of TOKENTAPE_URL, or else of a server for this process."""
    with without_traceback(), ExitStack() as stack:
        url = os.environ.get("TOKENTAPE_URL", "").rstrip("/")
        if not url:
            server = Server(server_arguments(pytestconfig), pytestconfig.rootpath)
            stack.callback(server.stop)
            pytestconfig.stash[OWN_SERVER] = server
            url = server.url
        control = Control(url, os.environ.get("TOKENTAPE_TOKEN"))
        stack.callback(control.close)
        if pytestconfig.option.tape_record:
            control.call(url, "PATCH", "settings", {"record": False})
        yield Tape(control, control.call(url, "GET", "scope"))


@pytest.fixture
def tape(request: pytest.FixtureRequest, tape_server: Tape) -> Iterator[Tape]:
    """This test's own scope, which also answers its requests to providers' hosts."""
    with without_traceback():
        with tape_server.scope(**scope_settings(request)) as scope, pytest.MonkeyPatch.context() as patch:
            running = request.node.stash[RUNNING] = Running(scope)
            scope.intercept()
            for name, value in placeholder_keys(scope).items():
                patch.setenv(name, value)
            yield scope
            scope.close(passed=running.has_passed)
        del request.node.stash[RUNNING]
        if server := request.config.stash.get(OWN_SERVER, None):
            request.node.add_report_section("teardown", SECTION, server.notices())
        if running.has_passed:
            scope.verify()


@pytest.fixture(autouse=True)
def _tape_marker(request: pytest.FixtureRequest) -> None:
    if request.node.get_closest_marker("tape"):
        request.getfixturevalue("tape")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judges the test as it returns, since a fixture can only give an error beside a pass."""
    try:
        yield
    except (Exception, pytest.fail.Exception):
        if running := item.stash.get(RUNNING, None):
            with suppress(TapeError):
                item.add_report_section("call", SECTION, "\n".join(running.tape.problems()))
        raise
    if running := item.stash.get(RUNNING, None):
        with without_traceback():
            running.tape.verify()
        running.has_passed = True


def summary_of(config: pytest.Config, *, passed: bool) -> list[str]:
    """Under xdist this process has had no server yet, and otherwise its own has ended."""
    notes = run.read(config.stash[RUN_FILE], passed=passed) if RUN_FILE in config.stash else []
    if not notes:
        return []
    try:
        with ExitStack() as stack:
            url = os.environ.get("TOKENTAPE_URL", "").rstrip("/")
            if not url:
                server = Server(server_arguments(config), config.rootpath)
                stack.callback(server.stop)
                url = server.url
            control = Control(url, os.environ.get("TOKENTAPE_TOKEN"))
            stack.callback(control.close)
            return list(control.call(url, "POST", "summary", notes))
    except TapeError as error:
        return [f"tokentape has no summary: {error}"]


def pytest_terminal_summary(terminalreporter: Any, exitstatus: int, config: pytest.Config) -> None:
    """Shows the run's summary, and the server's notices, which pytest would hide for a test that passed."""
    notices = [
        f"{report.nodeid}: {line}"
        for report in terminalreporter.getreports("")
        for _, text in getattr(report, "get_sections", lambda _: [])(f"Captured {SECTION} teardown")
        for line in text.splitlines()
    ] + summary_of(config, passed=exitstatus == 0)
    if notices:
        terminalreporter.section(SECTION)
        terminalreporter.line("\n".join(notices))
