"""The command-line options, and what they tell the server and each scope."""

import os
import re
from typing import Any

import pytest

HINTS = {
    "recordHint": "To record it, run pytest with --tape-record={provider}",
    "updateHint": {
        "update": "run pytest with --tape-update",
        "wording": "run pytest with --tape-update --tape-wording",
    },
}
FLAGS = {
    "overwrite": "record anew what has a cassette already",
    "keep-failures": "also record 401, 403, 408, 429, 5xx and broken streams",
    "update": "keep the recorded answers over a changed system prompt, tools, settings or model",
    "wording": "with --tape-update, also over a change in the user's words or a tool's result",
    "exhaustive": "fail a marked test that does not play each of its takes once, and no others",
}
LISTS = {
    "record": ("PROVIDER", "let tests marked `tape` record from this provider"),
    "allow-hosts": ("HOST", "let tests marked `tape` reach this host, in which * stands for part of a name"),
}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("tokentape")
    for name, (value, meaning) in LISTS.items():
        meaning += "; repeatable, or separated by commas"
        group.addoption(f"--tape-{name}", action="append", metavar=value, help=meaning)
    for name, meaning in FLAGS.items():
        group.addoption(f"--tape-{name}", action="store_true", help=meaning)
    group.addoption("--tape-upstream", metavar="URL", help="where the one recorded provider is")
    parser.addini("tape_cassettes", "the cassette folder, from the rootdir (default: cassettes)")
    parser.addini("tape_config", "tokentape's config file (default: tokentape.config.json or .yaml)")


def check_options(config: pytest.Config) -> None:
    options = config.option
    if not options.tape_record and (options.tape_overwrite or options.tape_upstream):
        raise pytest.UsageError("--tape-overwrite and --tape-upstream need --tape-record=PROVIDER")
    if options.tape_wording and not options.tape_update:
        raise pytest.UsageError("--tape-wording needs --tape-update")
    if options.tape_update and options.tape_record:
        raise pytest.UsageError("--tape-update calls no provider, so it cannot go with --tape-record")
    if os.environ.get("TOKENTAPE_URL") and (options.tape_record or options.tape_update):
        option, start = (
            ("record", "`tokentape record PROVIDER`")
            if options.tape_record
            else ("update", "TOKENTAPE_UPDATE=1")
        )
        raise pytest.UsageError(
            f"--tape-{option} cannot change the server at TOKENTAPE_URL; "
            f"unset that, or start the server with {start} and leave the option out"
        )


def listed(values: list[str] | None) -> list[str]:
    return re.findall(r"[^,\s]+", ",".join(values or []))


def server_arguments(config: pytest.Config) -> list[str]:
    options = config.option
    flags = {
        "cassettes": config.getini("tape_cassettes"),
        "config": config.getini("tape_config"),
        "upstream": options.tape_upstream,
    }
    return [
        *(["record", *listed(options.tape_record)] if options.tape_record else ["serve"]),
        *(["--overwrite"] if options.tape_overwrite else []),
        *(f"--{name}={value}" for name, value in flags.items() if value),
    ]


def option_settings(config: pytest.Config) -> dict[str, Any]:
    """For the scopes of marked tests."""
    options = config.option
    given = {
        "allowHosts": listed(options.tape_allow_hosts),
        "keepFailures": options.tape_keep_failures,
        "exhaustive": options.tape_exhaustive,
    }
    return {name: value for name, value in given.items() if value}
