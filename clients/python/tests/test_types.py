import dataclasses
import re
import subprocess
import sys

import openai
import pydantic
import pytest
import requests

from tokentape import TapeError

MESSAGES = [{"role": "user", "content": "Hi"}]


class Forecast(pydantic.BaseModel):
    city_name: str
    is_dry: bool = pydantic.Field(alias="dry")


@dataclasses.dataclass
class Place:
    city_name: str


@pytest.fixture
def client(tape):
    with openai.OpenAI(base_url=tape.base_url("openai")) as client:
        yield client


def test_snake_case_is_for_our_fields_and_not_for_the_users_data(tape, client):
    tape.configure(rate_limit={"requests": 9, "window_ms": 1000}, providers={"openai": {"any_model": True}})
    tape.fail({"type": "status", "status": 429, "retry_after_ms": 1})
    arguments = {"retry_after_ms": 1, "tool_calls": []}
    tape.script(
        [{"tool_calls": [{"name": "plan", "arguments": arguments}]}], when={"prompt": re.compile("H")}
    )
    tools = [{"type": "function", "function": {"name": "plan"}}]
    client.chat.completions.create(model="any", messages=MESSAGES, tools=tools)

    first, second = tape.requests
    assert first["faults"][0]["retry_after_ms"] == first["faults"][0]["retryAfterMs"] == 1
    assert second["answer"]["tool_calls"][0]["arguments"] == '{"retry_after_ms":1,"tool_calls":[]}'
    assert second.get("tool_results") == [] and "first_token_ms" in second["timings"]
    with pytest.raises(TapeError, match="same field"):
        tape.fail({"type": "status", "status": 429, "retry_after_ms": 1, "retryAfterMs": 2})


def test_models_and_bytes_in_a_reply(tape, client):
    forecast = Forecast(city_name="Oslo", dry=True)
    tape.script([forecast, {"json": [Place("Lima")]}, {"audio": b"\xff\x00speech"}, b"\xfe\x01"])
    parsed = client.chat.completions.parse(model="gpt-4o", messages=MESSAGES, response_format=Forecast)
    assert parsed.choices[0].message.parsed == forecast
    listed = client.chat.completions.create(model="gpt-4o", messages=MESSAGES)
    assert listed.choices[0].message.content == '[{"city_name":"Lima"}]'
    assert client.audio.speech.create(model="tts-1", voice="alloy", input="Hi").content == b"\xff\x00speech"
    assert requests.get(f"{tape.base_url('openai')}/anything").content == b"\xfe\x01"


TYPED = """
import re
import pydantic
from tokentape import Fault, LoggedRequest, Tape

class Answer(pydantic.BaseModel):
    city: str

def use(tape: Tape) -> None:
    fault: Fault = {"type": "status", "status": 429, "retry_after_ms": 10}
    tape.fail([fault, "reset", {"type": "status", "status": 503, "retryAfterMs": 1}], {"nth": 2})
    tape.reply(Answer(city="Oslo"), when=re.compile("city")).script(["a", {"json": Answer(city="Lima")}])
    tape.reply({"tool_calls": [{"name": "find", "arguments": Answer(city="Oslo")}]}, when={"tool": "find"})
    tape.rule({"reply": {"http": {"body": b"raw"}}, "times": 1})
    tape.configure(speed="max", allow_hosts=["a.test"])
    logged: LoggedRequest = tape.scope(name="a", exhaustive=True).requests[0]
    print(logged["tool_results"], logged["timings"]["started_at"].upper())
    tape.fail({"typ": "staus"})  # wrong
    tape.fail({"type": "staus"})  # wrong
    tape.fail({"type": "status", "status": "429"})  # wrong
    tape.fail("rest")  # wrong
    tape.reply({"txt": "a"})  # wrong
    tape.configure(sped=1)  # wrong
    tape.reply("a", when={"promt": "a"})  # wrong
"""


def test_mypy_takes_what_is_right_and_rejects_what_is_misspelt(tmp_path):
    (tmp_path / "use.py").write_text(TYPED)
    command = [sys.executable, "-m", "mypy", "--strict", "use.py"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    wrong = {number for number, line in enumerate(TYPED.splitlines(), 1) if line.endswith("# wrong")}
    assert {int(number) for number in re.findall(r"^use.py:(\d+): error", printed, re.M)} == wrong, printed


def test_the_types_can_be_imported():
    from tokentape import LoggedRequest, Rule

    assert "prompt" in LoggedRequest.__annotations__ and Rule(reply="a") == {"reply": "a"}
