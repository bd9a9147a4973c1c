"""The cassette folders of tests and fixtures, and the settings that their markers give."""

import functools
import os
import re
from pathlib import Path
from typing import Any

import pytest

from .data import respelt
from .errors import TapeError
from .fields import SETTINGS

Node = pytest.Item | pytest.Collector


@functools.cache
def steps_between(root: Path, path: Path) -> tuple[str, ...]:
    return Path(os.path.relpath(path, root)).parts


def path_steps(node: Node) -> list[str]:
    steps = list(steps_between(node.config.rootpath, node.path))
    is_folder = isinstance(node, pytest.Directory | pytest.Session)
    return steps if is_folder else [*steps[:-1], node.path.stem]


def uses_tape(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker("tape")) or "tape" in getattr(item, "fixturenames", ())


def titled(node: Node, name: str) -> str:
    owner = getattr(node, "cls", None)
    return f"{owner.__name__}.{name}" if owner else name


def steps_of_test(item: pytest.Item) -> dict[str, list[str]]:
    """Named as `tokentape import` names the cassettes of pytest-recording, and else those of pytest-vcr."""
    *folders, module = path_steps(item)
    title = titled(item, item.name)
    return {
        "test": [*folders, module, re.sub(r"""[<>?%*:|"'/\\]""", "-", title)],
        "formerly": [*folders, *title.split("/")],
    }


def steps_of_fixture(request: Any) -> dict[str, list[str]]:
    """Beside the folders of the tests that share it."""
    # pytest makes a fixture of its own for `setup_class` and the like.
    made = re.fullmatch(r"_(?:xunit|unittest)_(\w+?)_fixture_.*", request.fixturename)
    name = made[1] if made else f"fixture.{request.fixturename}"
    if hasattr(request, "param"):
        is_plain = isinstance(request.param, str | int)
        name += f"[{request.param if is_plain else request.param_index}]"
    steps = path_steps(request.node)
    if request.scope == "session":
        # Two folders may each define one of that name.
        steps = [step for step in request._fixturedef.baseid.partition("::")[0].split("/") if step.strip(".")]
    return {"test": [*(step.removesuffix(".py") for step in steps), titled(request.node, name)]}


def marked_settings(node: Node) -> dict[str, Any]:
    """The test's own marker wins over its class's and module's. Allowed hosts add up."""
    settings: dict[str, Any] = {}
    for marker in reversed(list(node.iter_markers("tape"))):
        if marker.args:
            raise TapeError('pytest.mark.tape takes settings by name, such as folder="shared"')
        given = respelt(marker.kwargs, SETTINGS)
        if isinstance(given.get("allowHosts"), list) and isinstance(settings.get("allowHosts"), list):
            given["allowHosts"] += settings["allowHosts"]
        settings.update(given)
    return settings
