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
