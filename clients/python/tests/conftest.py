import os
import shutil
import sys
from pathlib import Path

import pytest

# A module for the projects that the tests make. Its client has a fixed host, and is made at import.
APP = """
from openai import OpenAI

client = OpenAI(base_url="https://api.acme.test/v1", api_key="test")


def ask(question, client=client):
    messages = [{"role": "user", "content": question}]
    stream = client.chat.completions.create(model="gpt-4o", messages=messages, stream=True)
    return "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)
"""

os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def empty_project(pytester, monkeypatch):
    """A folder in which to run pytest as a user would."""
    # pytest-vcr and pytest-recording refuse to be loaded together, and other plugins only take time.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "tokentape.plugin")
    # Each of its runs has a summary of its own.
    monkeypatch.delenv("TOKENTAPE_RUN_FILE", raising=False)
    pytester.makeini("[pytest]\npythonpath = .\naddopts = --tb=short")
    return pytester


@pytest.fixture
def project(empty_project):
    empty_project.makepyfile(app=APP)
    shutil.copy(Path(__file__).with_name("tokentape.config.yaml"), empty_project.path)
    return empty_project


@pytest.fixture
def provider(tape_server):
    """Stands in for the live provider."""
    with tape_server.scope() as scope:
        yield scope


@pytest.fixture
def recording(provider):
    """The options that record from that provider."""
    return ["--tape-record=acme", f"--tape-upstream={provider.url}/openai"]
