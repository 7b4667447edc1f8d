"""Layouts that a regular expression describes: load balancers, and a user's own."""

from collections.abc import Iterator, Mapping

from veilflow.core.columns import Column, captures, side_by_side
from veilflow.core.formats.logs.common import HOST_NAME
from veilflow.core.formats.logs.lines import Cut, lines_of, unescaped

# HAProxy lists the headers that it captured without their names.
_HEADERS = {
    "host": HOST_NAME,
    "referrer": "https?://[^|]*",
    "agent": r"[\w .-]+/v?\d[^|]*",
    "forwarded": r"\d+\.\d+\.\d+\.\d+(?:,[^|]*)?|[0-9a-f]*:[0-9a-f]*:[^|]*",
    "cookie": r"[\w.-]+=[^|]*",
}


def pattern_cuts(
    blocks: Iterator[bytes], *, pattern: str, cookies: Mapping[str, str] | None = None
) -> Iterator[Cut]:
    """The pattern's groups are named by role. `cookies` names those that hold a single cookie."""
    for block in blocks:
        lines = lines_of(unescaped(block))
        fits, groups = captures(lines.between(lines.starts, lines.ends), pattern)
        fields = {role: Column.of(cells) for role, cells in groups.items()}
        blank = Column.filled(len(lines))
        if headers := fields.pop("headers", None):
            for role, form in _HEADERS.items():
                found = headers.extract(rf"(?:^|\|)(?P<value>{form})(?:\||$)")
                fields[role] = found.otherwise(fields.get(role, blank))
        for group, name in (cookies or {}).items():
            mark = f";{name}=".encode()
            fields["cookie"] = side_by_side(fields.get("cookie", blank), mark, fields.pop(group))
        yield Cut(lines, fields, fits)
