import re
import socket
import sys
import time
from urllib.parse import urlsplit

import pytest


def test_verdicts(project):
    project.makepyfile("""
        import contextlib, pytest
        from app import ask

        @pytest.mark.tape
        def test_swallowed_miss():
            with contextlib.suppress(Exception):
                ask("Hi")

        def test_unstruck_fault(tape):
            tape.fail("reset")

        def test_unused_step(tape):
            tape.script(["One", "Two"])
            ask("Hi")

        def test_skipped(tape):
            tape.fail("reset")
            pytest.skip()

        @pytest.mark.tape(strict=False)
        def test_generated():
            assert ask("Hi")

        @pytest.fixture
        def misses_afterwards():
            yield
            with contextlib.suppress(Exception):
                ask("Bye")

        @pytest.mark.tape
        def test_miss_in_teardown(misses_afterwards):
            pass

        @pytest.mark.tape(filter_headers=[])
        def test_unknown_setting():
            pass
    """)
    result = project.runpytest_subprocess("-W", "error", "--strict-markers")
    result.assert_outcomes(failed=3, skipped=1, passed=2, errors=2)
    result.stdout.fnmatch_lines(["*_ test_swallowed_miss _*", "*no cassette*"], consecutive=True)
    result.stdout.fnmatch_lines(["*setup of test_unknown_setting*", "*filter_headers*"], consecutive=True)


def test_only_marked_tests_go_live_and_each_has_its_own_cassettes(project, provider, recording):
    provider.script([f"Live {number}" for number in range(6)])
    project.makepyfile("""
        import pytest
        from app import ask, client

        @pytest.mark.tape
        @pytest.mark.parametrize("name", ["x" * 400 + "a", "x" * 400 + "b", "../..", "é 🌨", "a.json", "nul"])
        def test_marked(name, cache):
            answer = ask("Hi")
            key = f"answers/{name[-3:].encode().hex()}"
            assert answer.startswith("Live") and answer == cache.get(key, answer)
            cache.set(key, answer)

        def test_unmarked(tape):
            assert not ask("Other").startswith("Live")

        def test_server_alone(tape_server):
            direct = client.with_options(base_url=tape_server.base_url("acme"))
            assert not ask("Other", direct).startswith("Live")
    """)
    project.runpytest_subprocess("-p", "xdist.plugin", "-n2", *recording).assert_outcomes(passed=8)
    assert len({file.parent for file in project.path.glob("cassettes/*/*/*.json")}) == 6
    project.runpytest_subprocess().assert_outcomes(passed=8)
    assert len(provider.requests) == 6


def test_a_take_that_was_not_stored_is_reported(project, provider, recording):
    provider.fail({"type": "status", "status": 401})
    project.makepyfile("""
        import pytest
        from app import ask

        @pytest.mark.tape
        def test_refused():
            with pytest.raises(Exception, match="401"):
                ask("Hi")
    """)
    result = project.runpytest_subprocess("-p", "xdist.plugin", "-n1", *recording)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*= tokentape =*", "*::test_refused: *401*"])


@pytest.mark.parametrize("flags", [[], ["--proxy"]])
def test_under_a_running_server(project, flags):
    project.makepyfile("""
        import os
        from openai import OpenAI
        from app import ask

        by_variable = OpenAI()

        def test_scope(tape):
            assert tape.url.startswith(os.environ["TOKENTAPE_URL"] + "/s/")
            tape.reply("Mine")
            assert ask("Hi") == ask("Hi", by_variable) == "Mine"
    """)
    project.run("tokentape", "serve", "--port=0", *flags, "--", "pytest").assert_outcomes(passed=1)


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex((urlsplit(url).hostname, urlsplit(url).port)) == 0


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)", "raise KeyboardInterrupt"])
def test_no_server_is_left_behind(project, ending):
    project.makepyfile(f"""
        import os, pathlib

        def test_end(tape):
            pathlib.Path("url").write_text(tape.url)
            {ending}
    """)
    project.runpytest_subprocess()
    url = (project.path / "url").read_text()
    deadline = time.monotonic() + 30
    while is_listening(url):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_without_node(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    project.makepyfile("def test_one(tape): pass\ndef test_other(): pass")
    result = project.runpytest_subprocess()
    result.assert_outcomes(errors=1, passed=1)
    line = "tokentape needs Node 20.19 or later, and there is no `node` on PATH."
    result.stdout.fnmatch_lines(["*ERROR at setup*", line, "=*"], consecutive=True)
    assert project.run(sys.executable, "-c", "from tokentape.server import main; main()").errlines == [line]


@pytest.mark.parametrize(
    ("options", "variables", "message"),
    [
        (["-o", "tape_config=absent.yaml"], {}, "cannot read the config file absent.yaml"),
        (["--tape-overwrite"], {}, "need --tape-record"),
        ([], {"TOKENTAPE_URL": "localhost"}, "TOKENTAPE_URL must be like"),
        (["--tape-record=acme"], {"TOKENTAPE_URL": "localhost"}, "cannot change the server"),
    ],
)
def test_a_bad_set_up_names_its_cause(project, monkeypatch, options, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    project.makepyfile("def test_one(tape): pass")
    result = project.runpytest_subprocess(*options)
    assert result.ret != 0
    assert message in result.stdout.str() + result.stderr.str()


def test_the_wheel_carries_the_inspector_and_metrics(tape_server):
    import requests

    for path in ["", "assets/inspector.js", "metrics"]:
        assert requests.get(f"{tape_server.url}/_tokentape/{path}").status_code == 200


def test_exhaustive(project, provider, recording):
    suite = """
        import pytest
        from app import ask

        pytestmark = pytest.mark.tape(exhaustive=True)

        @pytest.fixture
        def tidies():
            yield
            ask("Tidy")

        def test_same(tidies): ask("Same")
        def test_dropped(): {dropped}
        def test_looped(): [ask("Loop") for _ in range({loops})]
        def test_{name}(): ask("Mine")
    """
    project.makepyfile(suite.format(dropped='ask("Moderate")', loops=1, name="first"))
    project.runpytest_subprocess(*recording).assert_outcomes(passed=4)
    project.runpytest_subprocess().assert_outcomes(passed=4)
    project.makepyfile(suite.format(dropped="pass", loops=50, name="renamed"))
    result = project.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        ["*was never played.", "*played 50 times, and recorded once.", "*another test's*"]
    )


def test_keep_failures_on_the_marker(project, provider, recording):
    provider.rule({"faults": [{"type": "status", "status": 401}]})
    project.makepyfile("""
        import pytest
        from app import ask

        cases = [pytest.param(k, marks=pytest.mark.tape(keep_failures=k)) for k in (True, False)]

        @pytest.mark.parametrize("keeps", cases)
        def test_refused(keeps):
            with pytest.raises(Exception, match="401"):
                ask(f"Hi {keeps}")
    """)
    result = project.runpytest_subprocess(*recording)
    result.stdout.fnmatch_lines(["*False*: *keep_failures=True) or --tape-keep-failures would keep it*"])
    project.runpytest_subprocess().assert_outcomes(passed=1, failed=1)
    project.makepyfile(re.sub(r"\(keep_failures=k\)", "", next(project.path.glob("test_*.py")).read_text()))
    project.runpytest_subprocess(*recording, "--tape-keep-failures")
    project.runpytest_subprocess().assert_outcomes(passed=2)


def test_replayed_tests_share_one_call_to_a_server_that_began_during_collection(project, recording):
    project.makeconftest("""
        from tokentape.control import Control
        from tokentape.plugin import SESSION

        calls, call = [], Control.call
        Control.call = lambda *given: calls.append(given[3]) or call(*given)

        def pytest_collection_finish(session):
            print("early:", session.config.stash[SESSION].server is not None)

        def pytest_unconfigure():
            print("calls:", *calls)
    """)
    project.makepyfile("""
        import pytest
        from app import ask

        @pytest.mark.tape
        @pytest.mark.parametrize("number", range(3))
        def test_one(number):
            ask(f"Hi {number}")
    """)
    project.runpytest_subprocess(*recording).assert_outcomes(passed=3)
    lines = ["*early: True", "calls: scope scopes handover"]
    project.runpytest_subprocess().stdout.fnmatch_lines(lines)


def test_a_failed_unittest_case_keeps_its_cassettes(project, recording):
    suite = """
        import pytest, unittest
        from app import ask

        @pytest.mark.tape
        class Case(unittest.TestCase):
            def test_one(self):
                ask("{question}")
                assert {passes}
    """
    for question, passes, files in [("Old", True, 1), ("New", False, 2), ("Newest", True, 1)]:
        project.makepyfile(suite.format(question=question, passes=passes))
        project.runpytest_subprocess(*recording)
        assert len(list(project.path.glob("cassettes/*/*/*.json"))) == files


def test_prune_changes_nothing_that_marked_tests_send(project, recording):
    project.makepyfile("""
        import os, pytest
        from app import ask

        # As LangChain does with stream_options.
        QUESTION = "Other" if os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") else "Hi"

        @pytest.mark.tape
        def test_one():
            ask(QUESTION)
    """)
    project.runpytest_subprocess(*recording).assert_outcomes(passed=1)
    result = project.run("tokentape", "prune", "--", "pytest")
    assert result.ret == 0
    result.stderr.fnmatch_lines(["1 turn used, 0 unused."])
    assert "listening" not in result.stdout.str()


def test_a_miss_or_a_refusal_among_replays_still_gets_its_verdict(project, recording):
    suite = """
        import contextlib, pytest, socket
        from app import ask

        EXTRAS = [None, None, lambda: ask("New"), None, lambda: socket.create_connection(("a.test", 1)), None]

        @pytest.mark.tape
        @pytest.mark.parametrize("number", range(6))
        def test_one(number):
            ask("Hi")
            with contextlib.suppress(Exception):
                {extra}
            ask("Bye")
    """
    project.makepyfile(suite.format(extra="pass"))
    project.runpytest_subprocess(*recording).assert_outcomes(passed=6)
    project.makepyfile(suite.format(extra="EXTRAS[number]()"))
    project.runpytest_subprocess().assert_outcomes(passed=4, failed=2)
