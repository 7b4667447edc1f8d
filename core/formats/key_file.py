"""The key that gives a release its item names back. Version 1 must stay readable for ever."""

import json
import re

from veilflow.core.errors import InputError
from veilflow.core.formats.json_files import parse_json
from veilflow.core.formats.sources import Source
from veilflow.core.rules.key import Key

# Of keys and of releases.
VERSION = 1
_FORMAT = "veilflow key"
_SIGNATURE = re.compile(rf'\s*\{{.*?"format"\s*:\s*"{_FORMAT}"', re.DOTALL)


def is_key(source: Source) -> bool:
    return _SIGNATURE.match(source.sample) is not None


def key_bytes(key: Key) -> bytes:
    content = {"format": _FORMAT, "version": VERSION, "id": key.id, "names": dict(key.names)}
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def key_in(source: Source) -> Key:
    text = source.decoded()
    try:
        stored = parse_json(text, source.name)
    except InputError as error:
        raise source.error("This is not a key file, or it is damaged.", error.line) from None
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise source.error("This is not a key file.")
    check_version(str(stored.get("version")).removesuffix(".0"), "key", source.name)
    key_id, names = stored.get("id"), stored.get("names")
    if not (
        isinstance(key_id, str)
        and isinstance(names, dict)
        and all(isinstance(item, str) for item in names.values())
        and len(set(names.values())) == len(names)
    ):
        raise source.error("The key is damaged: it needs an id and distinct names.")
    return Key(key_id, names)


def check_version(version: str, kind: str, name: str) -> None:
    if version != str(VERSION):
        raise InputError(
            f"This {kind} has version {version[:20]}, and this Veilflow reads version {VERSION}. "
            "Upgrade Veilflow.",
            file=name,
        )
