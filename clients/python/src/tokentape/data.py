"""Python's values and spelling, to and from the server's."""

import base64
import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from .errors import TapeError

# The fields that are ours, at each depth. `*` stands for any name. All else is the user's own data.
Fields = Mapping[str, Any]

REGEX_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}


def is_model(value: object) -> bool:
    return not isinstance(value, type) and (hasattr(value, "model_dump") or dataclasses.is_dataclass(value))


def as_data(value: Any) -> object:
    """What `json` cannot write by itself."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return {"$base64": base64.b64encode(value).decode()}
    if is_model(value):
        # By alias, since that is what the model's own schema asks for.
        has_dump = hasattr(value, "model_dump")
        return value.model_dump(mode="json", by_alias=True) if has_dump else dataclasses.asdict(value)
    if not isinstance(value, re.Pattern):
        kinds = "JSON data, bytes, a dataclass or a pydantic model"
        raise TapeError(f"a {type(value).__name__} cannot be sent to the server; give {kinds}")
    if value.flags & re.VERBOSE:
        raise TapeError("the server reads patterns as JavaScript does, which has no re.VERBOSE")
    flags = "".join(letter for flag, letter in REGEX_FLAGS.items() if value.flags & flag)
    return {"regex": value.pattern, "flags": flags}


def as_reply(reply: object) -> object:
    if isinstance(reply, bytes | bytearray | memoryview):
        return {"http": {"body": reply}}
    return {"json": reply} if is_model(reply) else reply


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in others)


def respelt(value: Any, fields: Fields) -> Any:
    """The same value, with our snake_case keys as the server spells them."""
    if isinstance(value, list | tuple):
        return [respelt(item, fields) for item in value]
    if not fields or not isinstance(value, Mapping):
        return value
    spelt: dict[str, Any] = {}
    for key, item in value.items():
        name = camel_case(key) if isinstance(key, str) and camel_case(key) in fields else key
        if name != key and name in value:
            raise TapeError(f"{key} and {name} are the same field; give one of them")
        spelt[name] = respelt(item, fields.get(name, fields.get("*", {})))
    return spelt


class Record(dict[str, Any]):
    """A dict from the server, whose keys can be read in snake_case too."""

    def __missing__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return self[camel_case(key)]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or super().__contains__(camel_case(str(key)))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


def as_record(value: Any, fields: Fields) -> Any:
    if isinstance(value, list):
        return [as_record(item, fields) for item in value]
    if not fields or not isinstance(value, dict):
        return value
    return Record({key: as_record(item, fields.get(key, {})) for key, item in value.items()})
