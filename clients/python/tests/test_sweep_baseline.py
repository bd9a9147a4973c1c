import functools

import pytest
import requests

from tokentape import TapeError


def status_of(scope):
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}
    url = f"{scope.base_url('openai')}/chat/completions"
    return requests.post(url, json=body, headers={"authorization": "Bearer test"}).status_code


def test_a_baseline_accepts_findings_and_unjudged_runs(tape, tmp_path):
    file = tmp_path / "known.json"
    faults = [{"type": "status"}, {"type": "truncate", "after": 99_999}]
    sweep = functools.partial(tape.sweep, status_of, faults=faults)

    report = sweep()
    assert (report.ok, len(report.findings), len(report.unjudged)) == (False, 1, 1)
    assert "scope.base_url(provider), or set concurrency to 1" in repr(report)
    with pytest.raises(TapeError, match="update_baseline=True"):
        sweep(baseline=file)

    assert sweep(baseline=file, update_baseline=True).ok
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert sweep(baseline=file).findings == []
    assert sweep(baseline=file).ok
    assert not sweep(baseline=file, faults=[{"type": "status", "status": 503}]).ok
