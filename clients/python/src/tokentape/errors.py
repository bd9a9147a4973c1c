"""What goes wrong, and the way to mend it under pytest."""

import re

# The server words its advice for the command, and for JavaScript.
ADVICE = {
    r"List its host in allowHosts to let it through": (
        "To let it through, name it in @pytest.mark.tape(allow_hosts=[...]) or --tape-allow-hosts"
    ),
    r"\(--keep-failures would keep it\)": (
        "(@pytest.mark.tape(keep_failures=True) or --tape-keep-failures would keep it)"
    ),
    r"(give|use) --(upstream|overwrite)\b": r"\1 --tape-\2",
    r"let this scope record: it has record: false": "give the test @pytest.mark.tape, and let it record",
    r"the test's base URL for ([\w-]+)": r'tape.base_url("\1")',
    r"with reply: \{ http: \{ status, headers, body \} \}": 'with tape.reply({"http": {"body": ...}})',
    r"set match: \{ (\w+): (\[.*?\]), (\w+): (\[.*?\]) \}": (
        r'set @pytest.mark.tape(match={"\1": \2, "\3": \4})'
    ),
    r"set match: \{ (\w+): (\[.*?\]) \}": r'set @pytest.mark.tape(match={"\1": \2})',
    r"`tokentape prune`": "`tokentape prune -- pytest`",
    r"renew them by recording": "renew them with --tape-record=PROVIDER",
}


class TapeError(Exception):
    """What tokentape refused, or found wrong."""


def for_pytest(message: str) -> str:
    for general, ours in ADVICE.items() if message else ():
        message = re.sub(general, ours, message)
    return message
