"""The file in which all the processes of one test run leave notes for its summary."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

VARIABLE = "TOKENTAPE_RUN_FILE"


def is_summarised() -> bool:
    return bool(os.environ.get(VARIABLE))


def report(verdict: Mapping[str, Any]) -> None:
    notes = {name: verdict[name] for name in ("misses", "updates") if name in verdict}
    if notes and is_summarised():
        # One write, so that the lines of two workers cannot mix.
        with suppress(OSError), open(os.environ[VARIABLE], "ab", buffering=0) as file:
            file.write(f"{json.dumps(notes)}\n".encode())


@contextmanager
def own_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tokentape-") as folder:
        os.environ[VARIABLE] = str(path := Path(folder, "run.jsonl"))
        try:
            yield path
        finally:
            os.environ.pop(VARIABLE, None)


def read(path: Path, *, passed: bool) -> list[dict[str, Any]]:
    """A run that has passed may have meant its misses."""
    names = ("updates",) if passed else ("misses", "updates")
    found = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        # A worker that was killed may have left half a line.
        with suppress(ValueError):
            found.append({name: value for name, value in json.loads(line).items() if name in names})
    return [notes for notes in found if notes]
