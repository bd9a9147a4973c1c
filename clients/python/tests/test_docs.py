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
    monkeypatch.setenv("PYTEST_PLUGINS", "tokentape.plugin,pytest_asyncio.plugin")
    monkeypatch.setenv("ACME_API_KEY", "made-up-key")
    for info, code in code_blocks("docs/python.md"):
        if "skip" in info:
            continue
        if name := file_named_in(code):
            Path(name).write_text(code, encoding="utf-8")
        else:
            assert info == ["sh"], f"This block is neither run nor saved:\n{code}"
            script = code.replace(
                "--tape-record=acme", f"--tape-record=acme --tape-upstream={provider.url}/openai"
            )
            subprocess.run(["sh", "-ec", script], check=True)
    assert len(provider.requests) == 1
    assert list(Path("cassettes/test_recorded/test_angina").glob("*.json"))


def test_the_readme(empty_project):
    [example] = [code for info, code in code_blocks("README.md") if info[:1] == ["python"]]
    empty_project.makepyfile(test_readme=example)
    empty_project.runpytest_subprocess().assert_outcomes(passed=1)
