"""The scenario that test/scopes/scenario.test.ts runs from Vitest and connectTape."""

import openai
import pytest


def ask(tape, question, **options):
    with openai.OpenAI(base_url=tape.base_url("openai"), **options) as client:
        messages = [{"role": "user", "content": question}]
        stream = client.chat.completions.create(model="gpt-4o", messages=messages, stream=True)
        return "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)


def test_a_script(tape):
    tape.script(["One.", "Two."], when={"prompt": "Count"})
    assert [ask(tape, "Count"), ask(tape, "Count")] == ["One.", "Two."]


def test_a_queued_429(tape):
    tape.reply("Sunny.").fail({"type": "status", "status": 429, "retryAfterMs": 1})
    assert ask(tape, "Weather?") == "Sunny."
    assert [request["status"] for request in tape.requests] == [429, 200]


def test_an_error_in_mid_stream(tape):
    tape.fail({"type": "error", "after": 3, "message": "Overloaded"})
    with pytest.raises(openai.APIError, match="Overloaded"):
        ask(tape, "Weather?")
    assert tape.ended(tape.requests[0])["outcome"] == "faulted"


def test_record_then_strict_replay(project, provider, recording):
    provider.reply("Recorded.")
    test = """
        import pytest
        from app import ask

        @pytest.mark.tape
        def test_weather():
            assert ask("{}") == "Recorded."
    """
    project.makepyfile(test_app=test.format("Weather?"))
    project.runpytest_subprocess(*recording).assert_outcomes(passed=1)
    assert len(list(project.path.glob("cassettes/test_app/test_weather/acme.*.json"))) == 1
    project.runpytest_subprocess().assert_outcomes(passed=1)

    project.makepyfile(test_app=test.format("Something else?"))
    missed = project.runpytest_subprocess()
    missed.assert_outcomes(failed=1)
    assert "run pytest with --tape-record=acme" in missed.stdout.str()
    assert len(provider.requests) == 1


def test_a_sweep(tape):
    tape.reply({"chunks": ["It ", "is ", "sunny."]})
    faults = [{"type": "truncate", "after": 2}, {"type": "error", "after": 2}]
    report = tape.sweep(lambda scope: ask(scope, "Weather?"), faults=faults)
    assert (report.ok, report.expected) == (False, "It is sunny.")
    assert [run.outcome for run in report.runs] == ["wrong", "raised"]
    assert isinstance(report.runs[1].error, openai.APIError)

    [finding] = report.findings
    assert finding.reproduce in str(report)
    exec(finding.reproduce)
    assert ask(tape, "Weather?") == finding.result == "It "
