"""The escapes that IIS and CloudFront put into their fields."""

from functools import partial
from typing import Any
from urllib.parse import unquote_to_bytes

import pyarrow.compute as pc

from veilflow.core.columns import Column, each


def undo_iis(fields: dict[str, Column]) -> None:
    if agent := fields.get("agent"):
        fields["agent"] = agent.map(_spaced)


def undo_cloudfront(fields: dict[str, Column]) -> None:
    """CloudFront escapes the percent signs of what is escaped already, in agents too at times."""
    for role in fields.keys() & {"target", "query", "referrer", "agent"}:
        fields[role] = fields[role].map(_escaped_once)
    if agent := fields.get("agent"):
        fields["agent"] = agent.map(partial(each, change=unquote_to_bytes))


def _spaced(agents: Any) -> Any:
    """A space is written as + or %20. Robots have a + of their own before or in a URL."""
    spaced = pc.replace_substring_regex(agents, r"\+|%(25)?20", " ")
    return pc.replace_substring_regex(spaced, "([ (]) (http)|(/) (/)", r"\1\3+\2\4")


def _escaped_once(texts: Any) -> Any:
    return pc.replace_substring_regex(texts, "%25([0-9A-Fa-f]{2})", r"%\1")
