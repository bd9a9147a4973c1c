"""Fakes, records and replays streaming LLM APIs under pytest."""

from .control import TapeError
from .sweep import SweepReport, SweepRun
from .tape import LoggedRequest, Tape

__all__ = ["LoggedRequest", "SweepReport", "SweepRun", "Tape", "TapeError"]
