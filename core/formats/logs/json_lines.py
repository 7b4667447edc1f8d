"""JSON lines, as Caddy, CloudFront, nginx and Traefik write.

Each line is decoded by itself, since keys and types vary and any line may be broken.
"""

from collections.abc import Iterator

import numpy as np

from veilflow.core.formats.logs.escapes import undo_cloudfront
from veilflow.core.formats.logs.json_fields import json_fields
from veilflow.core.formats.logs.lines import Cut, lines_of
from veilflow.core.weblog.columns import Column, array_of


def json_cuts(blocks: Iterator[bytes]) -> Iterator[Cut]:
    for block in blocks:
        # Unless told to escape for JSON, nginx writes \xNN.
        text = block.decode(errors="backslashreplace").replace("\\\\", "%5C").replace("\\x", "%")
        lines, texts = lines_of(block), text.split("\n")
        records = [json_fields(texts[row]) for row in lines.rows.tolist()]
        fields = {
            role: Column.of(array_of([r.get(role, "").encode(errors="replace") for r in records]))
            for role in set().union(*records)
        }
        if '"x-edge-location"' in text:
            undo_cloudfront(fields)
        yield Cut(lines, fields, np.array(list(map(bool, records)), dtype=np.bool_))
