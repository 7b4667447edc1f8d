"""Sorting and paging of a result, which the server does so that only one page is sent."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from veilflow.components.controls import button
from veilflow.components.markup import tag
from veilflow.components.pages import Request
from veilflow.core.arrays import Floats, Ints
from veilflow.core.parameters import Choice, Count

ROWS_ON_A_PAGE = 30
FIRST_ROW = Count(name="first", label="", help="", default=0, low=0, high=10**9)


def sort_setting(*keys: str) -> Choice:
    """A key sorts highest first, or lowest first with a minus sign. "" keeps the result's order."""
    orders = ["", *keys, *(f"-{key}" for key in keys)]
    return Choice(name="sort", label="", help="", options=dict.fromkeys(orders, ""))


def page_rows(request: Request, size: int, keys: Mapping[str, Callable[[], Floats | Ints]]) -> Ints:
    sort, first = request.settings["sort"], request.settings["first"]
    order = np.arange(size)
    if key := keys.get(sort.removeprefix("-")):
        order = np.argsort(key() if sort.startswith("-") else -key(), kind="stable")
    return order[first : first + ROWS_ON_A_PAGE]


def sort_button(request: Request, label: str, key: str, *, own: str = "") -> Markup:
    """`own` is the key by which the result comes sorted."""
    sort = request.settings["sort"] or own
    arrow = {key: " ↓", f"-{key}": " ↑"}.get(sort, "")
    changes = {"sort": f"-{key}" if sort == key else key}
    return button(label + arrow, changes, kind="link", data_name=key)


def pager(request: Request, size: int) -> Markup | None:
    if size <= ROWS_ON_A_PAGE:
        return None
    first = request.settings["first"]
    end = min(first + ROWS_ON_A_PAGE, size)

    def step(label: str, row: int) -> Markup:
        disabled = None if 0 <= row < size else ""
        return button(label, {"first": row}, kind="link", data_name=label, disabled=disabled)

    place = tag("span", f"{first + 1:,}–{end:,} of {size:,}")
    return tag("div.pager", step("Previous", first - ROWS_ON_A_PAGE), place, step("Next", end))


def table(heads: Sequence[object], rows: Iterable[Sequence[object]], *, words: int = 1) -> Markup:
    """The first `words` columns hold text, and the others figures."""

    def line(cell: str, values: Sequence[object]) -> Markup:
        kinds = (cell if place < words else f"{cell}.figure" for place in range(len(values)))
        return tag("tr", *map(tag, kinds, values))

    return tag(
        "table", tag("thead", line("th", heads)), tag("tbody", *(line("td", r) for r in rows))
    )
