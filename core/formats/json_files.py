"""The one way of reading a JSON document."""

import json
import re
from typing import Any

import numpy as np

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.parameters import MAX_DEPTH

_NO_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def parse_json(text: str, name: str, **hooks: Any) -> Any:
    """The document of the file `name`. `hooks` are those of `json.loads`."""
    if _depth(text) > MAX_DEPTH:
        raise LimitError(f"{name}: JSON may be nested at most {MAX_DEPTH} deep.")
    try:
        document = json.loads(text, strict=False, **hooks)
        if _SURROGATE.search(text):
            json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        cause = f"the file is cut short or damaged: it is not valid JSON ({error.msg})."
        raise InputError(cause, file=name, line=error.lineno) from None
    except UnicodeEncodeError:
        raise InputError(r"a \u escape in it is half of a character.", file=name) from None
    except ValueError:
        raise InputError("a number in it is too large.", file=name) from None
    return document


def _depth(text: str) -> int:
    data = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(data.translate(None, _NO_MARKS), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    # This bit is set in [ and {, and not in ] and }.
    steps = np.where(brackets & 2, np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))
