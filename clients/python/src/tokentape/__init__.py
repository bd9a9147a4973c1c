"""Fakes, records and replays streaming LLM APIs under pytest."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import TapeError
from .sweep import SweepReport, SweepRun
from .tape import Tape

__all__ = [
    "Fault",
    "LoggedRequest",
    "Reply",
    "Rule",
    "Settings",
    "SweepReport",
    "SweepRun",
    "Tape",
    "TapeError",
    "When",
]

if TYPE_CHECKING:
    from .types import Fault, LoggedRequest, Reply, Rule, Settings, When
else:

    def __getattr__(name: str) -> object:
        """The types are slow to load, and few runs need them."""
        if name not in __all__:
            raise AttributeError(f"module 'tokentape' has no attribute {name!r}")
        return getattr(import_module(".types", __name__), name)
