"""Follows the docs as a reader would."""

import re
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).parents[3]


def code_blocks(page):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    return [(info.split(), code) for info, code in re.findall(r"^```(.*)\n((?s:.*?))^```$", text, re.M)]


def file_named_in(code):
    return (match := re.match(r"# ([\w./-]+\.\w+)\n", code)) and match[1]


def test_the_guide(empty_project, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.base_url("openai"))
    for info, code in code_blocks("docs/guides/python.md"):
        if "skip" in info:
            continue
        if name := file_named_in(code):
            Path(name).write_text(code, encoding="utf-8")
        else:
            assert info == ["sh"], f"This block is neither run nor saved:\n{code}"
            script = code.replace(
                "--tape-record=openai", f"--tape-record=openai --tape-upstream={provider.url}/openai"
            )
            subprocess.run(["sh", "-ec", script], check=True)
    assert len(provider.requests) == 1
    assert list(Path("cassettes/test_recorded/test_angina").glob("*.json"))


AFTER_VCRPY = """
import openai
import pytest
from app import ask


@pytest.mark.tape(exhaustive=True, match={"ignore": ["seed"]})
def test_hello(tape, pytestconfig):
    assert ask("Say hello, please") == "Hello!"
    [sent] = [entry["request"] for entry in tape.requests]
    assert sent["body"]["messages"] == [{"role": "user", "content": "Say hello, please"}]
    assert (sent["path"], sent["headers"]["content-type"]) == ("/v1/chat/completions", "application/json")
    assert pytestconfig.getoption("tape_record") is None


@pytest.mark.tape(record=False)
def test_an_error(tape):
    tape.reply({"http": {"status": 400}})
    with pytest.raises(openai.BadRequestError):
        ask("Hi")
"""

APP = """
from openai import OpenAI


def ask(content):
    messages = [{"role": "user", "content": content}]
    return OpenAI().chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content
"""


def test_the_steps_from_vcrpy(empty_project, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.base_url("openai"))
    [recording] = [code for info, code in code_blocks("docs/guides/importing.md") if info == ["yaml"]]
    empty_project.makefile(".yaml", **{"tests/cassettes/test_chat/test_hello": recording})
    empty_project.makepyfile(app=APP, **{"tests/test_chat": AFTER_VCRPY})

    subprocess.run(["tokentape", "import", "tests"], check=True)
    assert empty_project.runpytest_subprocess("--tape-update").ret == 1
    empty_project.runpytest_subprocess("--tape-update", "--tape-wording").assert_outcomes(passed=2)
    empty_project.runpytest_subprocess().assert_outcomes(passed=2)
    assert provider.requests == []
