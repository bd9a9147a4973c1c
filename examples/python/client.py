"""Streams one Chat answer with the standard library alone. With --naive, it trusts any ending."""

import json
import os
import sys
import urllib.request
from collections.abc import Iterable, Iterator


def events(lines: Iterable[bytes]) -> Iterator[str]:
    """The data of each server-sent event. One with no closing blank line does not count."""
    data = []
    for raw in lines:
        line = raw.decode().rstrip("\r\n")
        if line.startswith("data:"):
            data.append(line[len("data:") :].removeprefix(" "))
        elif not line and data:
            yield "\n".join(data)
            data = []


def ask(question: str, careful: bool) -> str:
    body = {"model": "olive", "messages": [{"role": "user", "content": question}], "stream": True}
    request = urllib.request.Request(
        os.environ["AVEY_BASE_URL"] + "/chat/completions",
        data=json.dumps(body).encode(),
        headers={"content-type": "application/json", "authorization": "Bearer " + os.environ["AVEY_API_KEY"]},
    )
    answer, finish = "", None
    with urllib.request.urlopen(request, timeout=30) as response:
        for data in events(response):
            if data == "[DONE]":
                break
            for choice in json.loads(data).get("choices", []):
                answer += choice.get("delta", {}).get("content") or ""
                finish = finish or choice.get("finish_reason")
    if careful and finish != "stop":
        raise RuntimeError(f"the answer is incomplete: {finish or 'the stream ended early'}")
    return answer


if __name__ == "__main__":
    print(ask("What is angina?", careful="--naive" not in sys.argv))
