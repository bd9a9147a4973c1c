"""Moves a suite over whose cassettes the real plugins have recorded."""

import json

import pytest

# Every test asks the same, so only its own folder can give it the answer that it recorded.
SUITE = """
import pytest
from openai import OpenAI
from app import ask

client = OpenAI(base_url="{url}", api_key="test")

def check(request):
    key = "answers/" + request.node.nodeid.encode().hex()[-200:]
    answers = [ask("Hi", client), ask("Hi", client)]
    assert answers == request.config.cache.get(key, answers)
    request.config.cache.set(key, answers)

@pytest.mark.{marker}
def test_chat(request):
    check(request)

@pytest.mark.{marker}
class TestAgent:
    @pytest.mark.parametrize("model", ["gpt-4o", "openai/gpt: 5?", "é" * 20])
    def test_model(self, request, model):
        check(request)
"""


@pytest.mark.parametrize("plugin", [["pytest_recording.plugin", "--record-mode=once"], ["pytest_vcr"]])
def test_import_puts_cassettes_where_the_plugin_looks(project, provider, plugin):
    def write_suite(marker):
        suite = SUITE.format(url=provider.base_url("openai"), marker=marker)
        project.makepyfile(**{"tests/unit/test_chat": suite})

    provider.script([f"Answer {number}" for number in range(8)])
    write_suite("vcr")
    project.runpytest_subprocess("-p", *plugin).assert_outcomes(passed=4)
    originals = {file: file.read_bytes() for file in project.path.glob("tests/**/*.yaml")}
    assert len(originals) == 4

    config = {"providers": {"acme": {"extends": "openai", "upstream": f"{provider.url}/openai"}}}
    (project.path / "tokentape.config.yaml").write_text(json.dumps(config))
    assert project.run("tokentape", "import", "tests").ret == 0
    write_suite("tape")
    project.runpytest_subprocess().assert_outcomes(passed=4)
    project.runpytest_subprocess("--tape-record=acme").assert_outcomes(passed=4)
    assert len(provider.requests) == 8
    assert originals == {file: file.read_bytes() for file in originals}
