import sys

import pytest

from tokentape.server import command

SUITE = """
import os, pytest
from app import client

@pytest.mark.tape
@pytest.mark.parametrize("city", ["Oslo", "Lima", "Rome", "Kyiv"])
def test_city(city):
    messages = [
        {"role": "system", "content": os.environ["RULE"]},
        {"role": "user", "content": f"{os.environ['QUESTION']} {city}?"},
    ]
    assert client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content
"""


@pytest.fixture
def changed(project, recording, monkeypatch):
    """A recorded suite, whose system prompt has changed since."""
    project.makepyfile(SUITE)
    monkeypatch.setenv("RULE", "Be brief.")
    monkeypatch.setenv("QUESTION", "How far is")
    project.runpytest_subprocess(*recording).assert_outcomes(passed=4)
    monkeypatch.setenv("RULE", "Be short.")
    return project


@pytest.mark.parametrize("options", [[], ["-p", "xdist", "-n2"]])
def test_one_summary(changed, options):
    result = changed.runpytest_subprocess(*options)
    result.assert_outcomes(failed=4)
    summary = [
        "tokentape: 4 requests had no cassette.",
        "  The system prompt changed, in 4 tests:",
        "    - Be brief.",
        "    + Be short.",
    ]
    result.stdout.fnmatch_lines(summary, consecutive=True)
    assert result.stdout.str().count("had no cassette") == 1
    result.stdout.fnmatch_lines(["*run pytest with --tape-update"])


@pytest.mark.parametrize("options", [[], ["-p", "xdist", "-n2"]])
def test_update(changed, options):
    result = changed.runpytest_subprocess("--tape-update", *options)
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(
        ["*kept the recorded answers to 4 changed requests.", "*prompt changed, in 4 tests:"]
    )
    changed.runpytest_subprocess().assert_outcomes(passed=4)


def test_wording(changed, monkeypatch):
    monkeypatch.setenv("QUESTION", "How far away is")
    result = changed.runpytest_subprocess("--tape-update")
    result.assert_outcomes(failed=4)
    result.stdout.fnmatch_lines(["*run pytest with --tape-update --tape-wording"])
    result = changed.runpytest_subprocess("--tape-update", "--tape-wording")
    result.stdout.fnmatch_lines(
        [f"    + How far away is {city}?" for city in ["Kyiv", "Lima", "Oslo", "Rome"]]
    )
    changed.runpytest_subprocess().assert_outcomes(passed=4)


def test_under_the_command(changed):
    result = changed.run(*command(), "update", "--", sys.executable, "-m", "pytest")
    result.assert_outcomes(passed=4)
    assert (result.stdout.str() + result.stderr.str()).count("kept the recorded answers to 4") == 1
    changed.runpytest_subprocess().assert_outcomes(passed=4)
