import pytest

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
