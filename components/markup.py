"""HTML for controls and results. Dash components take several times as long to paint.

`tag` escapes everything that is not already markup, so users' text stays text.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from dash import html
from markupsafe import Markup, escape

from veilflow.core.dataset import Dataset
from veilflow.core.results import Result, counted

_VOID = {"img", "input"}


def tag(selector: str, *children: object, **attributes: object) -> Markup:
    """`tag("b.big", "<3", aria_label="x")` is `<b class="big" aria-label="x">&lt;3</b>`."""
    name, opening = _parsed(selector)
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.replace("_", "-")}="{escape(value)}"'
    return Markup(f"<{opening}>" if name in _VOID else f"<{opening}>{_html(children)}</{name}>")


@lru_cache
def _parsed(selector: str) -> tuple[str, str]:
    name, *classes = selector.split(".")
    return name, f'{name} class="{" ".join(classes)}"' if classes else name


def joined(children: Iterable[object]) -> Markup:
    return Markup(_html(children))


def _html(children: Iterable[object]) -> str:
    return "".join(
        [one if isinstance(one, Markup) else escape(one) for one in children if one is not None]
    )


def notices(messages: Iterable[str]) -> Markup:
    return joined(tag("p.notice", message) for message in messages)


def failure(error: Exception) -> Markup:
    return tag("p.notice.failure", error, role="alert")


def figure_tile(value: str, label: str) -> Markup:
    return tag("div.tile", tag("b", value), tag("span", label))


def summary(result: Result, noun: str, within: str) -> Markup:
    heading = counted(len(result), noun) if result.complete else f"{len(result):,}+ {noun}s"
    return joined([tag("h2", heading), f" in {within}"])


def about(data: Dataset) -> Markup:
    badge = tag("span.badge", "Simulated data") if data.simulated else None
    return tag("p", badge, data.about) if data.about else Markup()


def slot(page: str, part: str) -> Markup:
    """An element that views fill."""
    return tag(f"div.{part}", id=f"{page}-{part}")


def summary_slot(page: str) -> Markup:
    """Screen readers say each new answer, and the skip link leads here."""
    return tag("div.summary", id=f"{page}-summary", aria_live="polite", tabindex=-1)


def rows_slot(page: str, *children: Markup, part: str = "rows") -> Markup:
    """It scrolls, so the keyboard must reach it even where it holds no control."""
    return tag(f"div.{part}", *children, id=f"{page}-{part}", tabindex=0)


def unseen(text: str) -> Markup:
    """For screen readers alone."""
    return tag("span.unseen", text)


def holding(
    component: Callable[..., Any], class_name: str, *children: object, label: str = ""
) -> Any:
    """A Dash component that `assets/shell.js` fills with this markup."""
    named = {"aria-label": label} if label else {}
    return component(className=class_name, **{"data-markup": str(joined(children))}, **named)


def chart(id: str) -> html.Div:
    """The place of a Plotly chart. Plotly is 5 MB, so it loads with the first figure to show."""
    return html.Div(id=id, className="chart")
