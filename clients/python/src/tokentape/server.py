"""Runs the server that the wheel carries."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from .errors import TapeError, for_pytest

LISTENING = "tokentape is listening on "


def command(*node_options: str) -> list[str]:
    node = shutil.which("node")
    if not node:
        raise TapeError("tokentape needs Node 20.19 or later, and there is no `node` on PATH.")
    return [node, *node_options, str(files("tokentape_server") / "dist" / "cli.cjs")]


class Server:
    """A server on a free loopback port, which ends with this process at the latest."""

    def __init__(self, arguments: list[str], folder: Path) -> None:
        words = command("--require", str(Path(__file__).with_name("child.cjs")))
        words += [*arguments, "--host=127.0.0.1", "--port=0", "--speed=max", "--quiet"]
        with contextlib.ExitStack() as stack:
            # A file, since a pipe that nobody reads would fill up.
            log = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tokentape-"))) / "stderr"
            with log.open("wb") as stderr:
                self._process = subprocess.Popen(
                    words,
                    cwd=folder,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    # Ctrl-C is for pytest, which still has scopes to close.
                    start_new_session=True,
                )
            self._log = stack.enter_context(log.open(encoding="utf-8", errors="replace"))
            stack.enter_context(self._process)
            self._resources = stack.pop_all()

    @cached_property
    def url(self) -> str:
        """Waits until it listens."""
        assert self._process.stdout
        lines = (line.decode(errors="replace").strip() for line in self._process.stdout)
        announcement = next((line for line in lines if line.startswith(LISTENING)), None)
        if not announcement:
            status = self._process.wait()
            raise TapeError(self.notices() or f"the server ended with status {status}")
        return announcement.removeprefix(LISTENING)

    def notices(self) -> str:
        """What the server has said since the last call, such as that a take was not stored."""
        return for_pytest(self._log.read().strip())

    def stop(self) -> None:
        """Waits for pending writes, and raises if one failed."""
        with self._resources:
            # Closing is not enough while a forked child holds the pipe too.
            self._process.communicate(b"\n")
            if self._process.returncode != 0:
                raise TapeError(self.notices() or f"the server ended with status {self._process.returncode}")


def main() -> None:
    """The `tokentape` command."""
    try:
        words = [*command(), *sys.argv[1:]]
    except TapeError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    if os.name == "nt":
        sys.exit(subprocess.call(words))
    os.execv(words[0], words)
