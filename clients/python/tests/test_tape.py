import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
import requests

from tokentape import TapeError

URL = "https://api.acme.test/v1"
ASYNC_CLIENT = openai.AsyncOpenAI(base_url=URL, api_key="test", max_retries=0)


def post(prompt="Hi", url=URL):
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": prompt}]}
    return requests.post(f"{url}/chat/completions", json=body, headers={"authorization": "Bearer test"})


def ask(prompt="Hi"):
    return post(prompt).json()["choices"][0]["message"]["content"]


async def ask_async(_scope):
    stream = await ASYNC_CLIENT.responses.create(model="gpt-4o", input="Hi", stream=True)
    return "".join([event.delta async for event in stream if event.type == "response.output_text.delta"])


@pytest.mark.parametrize(
    "line",
    [
        'tape.fail({"type": "status"}, when={"prompt": "x"}, nth=2)',
        'tape.fail([{"type": "status"}], when="x", nth=2)',
        'tape.fail("status", re.compile("^X$", re.I), nth=2)',
        'tape.fail({"type": "status"}, {"prompt": "x", "nth": 2})',
        'tape.configure({"seed": 3}); tape.fail("status", nth=3)',
    ],
)
def test_each_way_to_aim_a_fault(tape, line):
    exec(line, {"tape": tape, "re": re})
    assert [post(prompt).status_code for prompt in "xyxx"] == [200, 200, 500, 200]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('tape.base_url("opnai")', 'unknown provider "opnai"'),
        ('tape.base_url("openai", "messages")', "no messages endpoint"),
        ('tape.fail("explode")', "expected a fault"),
        ("tape.reply(lambda: 1)", "a function cannot be sent"),
        ('tape.reply("x", when=re.compile("a b", re.X))', "VERBOSE"),
        ('tape.script("not a list")', "script"),
        ("tape.configure(sped=2)", "sped"),
        ("tape.sweep(print, concurrency=0)", "concurrency"),
        ("tape.sweep(lambda scope: 1)", "base_url"),
    ],
)
def test_bad_input_names_its_cause(tape, line, message):
    with pytest.raises(TapeError, match=message):
        exec(line, {"tape": tape, "re": re})


def test_a_scope_below_intercepts_until_it_closes(tape):
    tape.reply("Outer")
    with tape.scope() as inner:
        inner.reply("Inner").intercept()
        assert ask() == "Inner"
    assert ask() == "Outer"


def test_a_miss_can_be_expected(tape):
    tape.configure(strict=True)
    assert post().status_code == 404
    with pytest.raises(TapeError, match="no cassette"):
        tape.verify()
    tape.reset()


def test_sweep_keeps_intercepted_runs_apart(tape):
    tape.reply("Sunny.")
    report = tape.sweep(lambda _: post().json().get("choices", [])[0]["message"], faults=["status"])
    assert report, report
    assert len(report.runs) > 1
    assert {run.outcome for run in report.runs} == {"raised"}
    assert tape.requests == []


def test_sweep_serves_other_threads_one_run_at_a_time(tape):
    with ThreadPoolExecutor(1) as pool:
        report = tape.sweep(lambda _: pool.submit(ask).result(), faults=["status"], concurrency=1)
    assert {run.outcome for run in report.runs} == {"raised"}


def test_sweep_compares_python_values(tape):
    def status(_scope):
        return {post().status_code}

    options = {"faults": [{"type": "status", "status": 503}]}
    assert [run.result for run in tape.sweep(status, **options).findings] == [{503}]
    assert tape.sweep(status, compare=lambda expected, actual: actual <= {200, 503}, **options).ok
    with pytest.raises(ZeroDivisionError):
        tape.sweep(status, compare=lambda expected, actual: 1 / 0, **options)


def test_code_that_hung_stays_in_its_closed_scope(tape):
    released, done, statuses = threading.Event(), threading.Semaphore(0), []

    def hang_on_error(_scope):
        if post().status_code != 200:
            released.wait()
            statuses.append(post().status_code)
            done.release()
        return "done"

    report = tape.sweep(hang_on_error, faults=[{"type": "status"}], deadline_ms=200)
    assert [run.outcome for run in report.findings] == ["hung"]
    tape.close()
    released.set()
    # A run that hangs is tried again, so two threads were waiting.
    assert done.acquire(timeout=30)
    assert done.acquire(timeout=30)
    assert statuses == [410, 410]


def test_sweep_takes_an_async_function(tape):
    report = tape.sweep(ask_async, faults=["truncate"])
    assert "wrong" in {run.outcome for run in report.findings}


@pytest.mark.asyncio
async def test_asweep_runs_on_the_loop_and_cancels_what_hangs(tape):
    loop, cancelled = asyncio.get_running_loop(), asyncio.Event()

    async def hang_on_error(scope):
        assert asyncio.get_running_loop() is loop
        try:
            return await ask_async(scope)
        except openai.APIStatusError:
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

    faults = [{"type": "status"}, {"type": "truncate", "after": 5}]
    report = await tape.asweep(hang_on_error, faults=faults, deadline_ms=1000)
    assert [run.outcome for run in report.runs] == ["hung", "wrong"]
    await asyncio.wait_for(cancelled.wait(), 30)
