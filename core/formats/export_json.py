"""A JSON object piece by piece."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from veilflow.core.analysis.long_results import BATCH_ROWS, slices_of


def json_chunks(outline: Mapping[str, Any]) -> Iterator[bytes]:
    """A value that is an iterator yields batches, which are written as one list."""
    for number, (name, value) in enumerate(outline.items()):
        yield b"%s%s: " % (b", " if number else b"{", _encoded(name))
        if isinstance(value, list) and len(value) > BATCH_ROWS:
            value = map(value.__getitem__, slices_of(len(value)))
        if isinstance(value, Iterator):
            yield b"["
            for place, batch in enumerate(filter(None, value)):
                yield b", " * bool(place) + _encoded(batch)[1:-1]
            yield b"]"
        else:
            yield _encoded(value)
    yield b"}\n"


def joined(chunks: Iterable[bytes]) -> bytes:
    """Unlike `b"".join`, this never holds the content twice."""
    content = io.BytesIO()
    content.writelines(chunks)
    return content.getvalue()


def _encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, check_circular=False).encode()
