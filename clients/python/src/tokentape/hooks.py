"""How hooks are set: on classes and modules, so they serve clients that exist already."""

import copy
import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Method = Callable[..., Any]
Patches = Mapping[str, Callable[[Any], None]]


def wrap(owner: object, name: str, hook: Method) -> None:
    """Has `hook(original, ...)` stand in for a function or a method, unless it does already."""
    original = getattr(owner, name)
    if getattr(original, "tokentape_hook", None) is original:
        return

    @functools.wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return hook(original, *args, **kwargs)

    method.tokentape_hook = method  # type: ignore[attr-defined]
    setattr(owner, name, method)


class PatchOnImport:
    """Patches a library that is first imported during a test. Importing them all ahead would be slow."""

    def __init__(self, patches: Patches) -> None:
        self.patches = patches

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.patches:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            # A loader may serve other modules too.
            loader = spec.loader = copy.copy(spec.loader)
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                self.patches[name](module)

            loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def apply(patches: Patches) -> None:
    for name, patch in patches.items():
        if module := sys.modules.get(name):
            patch(module)
    if not any(isinstance(finder, PatchOnImport) for finder in sys.meta_path):
        sys.meta_path.insert(0, PatchOnImport(patches))
