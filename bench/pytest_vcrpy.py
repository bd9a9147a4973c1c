"""Times a suite of streaming tests under the pytest plugin and under vcrpy.

Time on mocking is a whole run's wall time, less that of the same suite reading the same bytes from memory.
Run it with a Python that has clients/python, pytest-recording and openai. It exits with 1 above half.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

SUITE = """
import os, pathlib, httpx2, openai, pytest

MODE = os.environ["MODE"]
ANSWER = [f"word{number} " for number in range(150)]
pytestmark = [] if MODE == "memory" else getattr(pytest.mark, MODE)


def from_memory(request):
    return httpx2.Response(200, content=STREAM, headers={"content-type": "text/event-stream"})


STREAM = pathlib.Path("stream.txt").read_bytes()
http_client = httpx2.Client(transport=httpx2.MockTransport(from_memory)) if MODE == "memory" else None
client = openai.OpenAI(base_url=os.environ["URL"], api_key="test", http_client=http_client)


@pytest.mark.parametrize("number", range(int(os.environ["TESTS"])))
def test_stream(number):
    messages = [{"role": "system", "content": "Be brief. " * 300}, {"role": "user", "content": f"Q{number}"}]
    stream = client.chat.completions.create(model="gpt-4o", messages=messages, stream=True)
    deltas = [choice.delta.content for chunk in stream for choice in chunk.choices]
    assert [delta for delta in deltas if delta] == ANSWER
"""
PLUGINS = {"memory": "", "vcr": "pytest_recording.plugin", "tape": "tokentape.plugin"}


def run_suite(folder: Path, mode: str, variables: dict[str, str], *options: str) -> float:
    env = {**os.environ, **variables, "MODE": mode, "PYTEST_PLUGINS": PLUGINS[mode]}
    env.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", TOKENTAPE_URL="", OPENAI_API_KEY="made-up-key")
    started = time.perf_counter()
    command = [sys.executable, "-m", "pytest", "-qx", *options]
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(f"The suite failed under {mode}:\n{run.stdout}{run.stderr}")
    return time.perf_counter() - started


def record(folder: Path, tests: int) -> dict[str, str]:
    """Each tool records the same made-up provider, which is gone before anything is timed."""
    import httpx2

    from tokentape.server import Server

    provider = Server(["serve"], folder)
    try:
        url = f"{provider.url}/openai"
        chunks = [f"word{number} " for number in range(150)]
        with httpx2.Client(trust_env=False, headers={"authorization": "Bearer test"}) as client:
            client.post(f"{provider.url}/_tokentape/rules", json={"reply": {"chunks": chunks}})
            body = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Q"}], "stream": True}
            (folder / "stream.txt").write_bytes(client.post(f"{url}/v1/chat/completions", json=body).content)
        config = f'{{"cassettes": "tapes", "providers": {{"openai": {{"upstream": "{url}"}}}}}}'
        (folder / "tokentape.config.json").write_text(config)
        (folder / "pytest.ini").write_text("[pytest]")
        (folder / "test_suite.py").write_text(SUITE)
        variables = {"URL": f"{url}/v1", "TESTS": str(tests)}
        run_suite(folder, "vcr", variables, "--record-mode=once")
        run_suite(folder, "tape", variables, "--tape-record=openai")
        return variables
    finally:
        provider.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    needed = ["tokentape", "pytest_recording", "openai", "httpx2"]
    if absent := [name for name in needed if not find_spec(name)]:
        print(f"skipped: {sys.executable} has no {', '.join(absent)}")
        return 0

    with tempfile.TemporaryDirectory(prefix="tokentape-bench-") as name:
        variables = record(Path(name), options.tests)
        rounds = [[run_suite(Path(name), mode, variables) for mode in PLUGINS] for _ in range(options.rounds)]
    floor, vcr, tape = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"### pytest: {options.tests} tests of 150 deltas each, median of {options.rounds}\n")
    print("| Answered by | Whole run | On mocking |\n|---|---|---|")
    for label, seconds in [("memory", floor), ("vcrpy", vcr), ("tokentape, with its start", tape)]:
        print(f"| {label} | {seconds:.2f} s | {seconds - floor:.2f} s |")
    if floor >= min(vcr, tape):
        print("\nThe run from memory was not the fastest, so the machine is too busy for a ratio.")
        return 1
    print(f"\ntokentape takes {(tape - floor) / (vcr - floor):.2f} of vcrpy's time. The target is 0.50.")
    return 0 if tape - floor <= (vcr - floor) / 2 else 1


if __name__ == "__main__":
    sys.exit(main())
