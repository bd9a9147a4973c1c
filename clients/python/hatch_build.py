"""Puts a server that needs only Node into the wheel and the sdist."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SERVER = "tokentape_server"
SOURCE_FOLDERS = ["src", "scripts"]
SOURCE_FILES = ["package.json", "package-lock.json", "tsconfig.json", "LICENSE"]


def run(command: list[str], folder: Path, path: str) -> None:
    if subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}).returncode != 0:
        raise SystemExit(f"tokentape: cannot build the server: `{' '.join(command)}` failed, as shown above.")


def build_server(repository: Path, work: Path) -> Path:
    """Builds in a copy, so that the clone is left as it is and a stale dist/ is never shipped."""
    if not (repository / "scripts" / "build-python.ts").exists():
        raise SystemExit("tokentape: this folder builds only inside a clone of the whole repository.")
    node = shutil.which("node")
    if not node:
        raise SystemExit("tokentape needs Node 20.19 or later, and there is no `node` on PATH.")
    # npm comes with Node, also where only a link to `node` is on PATH.
    path = os.pathsep.join([*os.get_exec_path(), str(Path(node).resolve().parent)])

    for name in SOURCE_FOLDERS:
        shutil.copytree(repository / name, work / name)
    for name in SOURCE_FILES:
        shutil.copy(repository / name, work)
    # On Windows, making a link takes a privilege.
    if (repository / "node_modules" / "tsx").exists() and os.name != "nt":
        (work / "node_modules").symlink_to(repository / "node_modules")
    elif npm := shutil.which("npm", path=path):
        run([npm, "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], work, path)
    else:
        raise SystemExit("tokentape: building from a clone needs npm; install it, or install a built wheel.")
    run([node, "--import", "tsx", "scripts/build.ts"], work, path)
    run([node, "--import", "tsx", "scripts/build-python.ts", SERVER], work, path)
    return work / SERVER


class ServerHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.work = tempfile.TemporaryDirectory(prefix="tokentape-build-")
        root = Path(self.root).resolve()
        # An sdist has the server already.
        server = root / SERVER
        if not server.exists():
            server = build_server(root.parent.parent, Path(self.work.name))
        build_data["force_include"][str(server)] = SERVER

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.work.cleanup()
