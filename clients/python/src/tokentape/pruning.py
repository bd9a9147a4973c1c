"""Under `tokentape prune`, a suite must send what it sends without it."""

import json
import os
from pathlib import Path


def has_marked_tests(cassettes: Path, root: Path) -> bool:
    """Whether some folder of cassettes is named after a test module, or after a test beside its module."""
    folders = (Path(folder).relative_to(cassettes) for folder, _, _ in os.walk(cassettes))
    return any(
        (root / f"{folder}.py").is_file()
        or (
            folder.name.lower().startswith("test")
            and folder.parent.name
            and any(root.glob(f"{folder.parent}/*.py"))
        )
        for folder in folders
    )


def leave_prunes_server(root: Path) -> None:
    """A base URL in the environment changes what some clients send, and marked tests record without."""
    given = json.loads(os.environ.get("TOKENTAPE_PRUNE", "{}"))
    if (
        given
        and given["url"] == os.environ.get("TOKENTAPE_URL")
        and has_marked_tests(Path(given["cassettes"]), root)
    ):
        for name, value in given["before"].items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
