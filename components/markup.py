"""HTML for results. A table of Dash components takes several times as long to paint.

`tag` escapes everything that is not already markup, so users' text stays text.
"""

from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup, escape


def tag(selector: str, *children: object, **attributes: object) -> Markup:
    """`tag("b.big", "<3", aria_label="x")` is `<b class="big" aria-label="x">&lt;3</b>`."""
    name, opening = _parsed(selector)
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.replace("_", "-")}="{escape(value)}"'
    return Markup(f"<{opening}>{joined(children)}</{name}>")


@lru_cache
def _parsed(selector: str) -> tuple[str, str]:
    name, *classes = selector.split(".")
    return name, f'{name} class="{" ".join(classes)}"' if classes else name


def joined(children: Iterable[object]) -> Markup:
    return Markup("".join([escape(child) for child in children if child is not None]))


def notices(messages: Iterable[str]) -> Markup:
    return joined(tag("p.notice", message) for message in messages)


def failure(error: Exception) -> Markup:
    return tag("p.notice.failure", error, role="alert")


def figure_tile(value: str, label: str) -> Markup:
    return tag("div.tile", tag("b", value), tag("span", label))
