"""How an upload was read, and the controls that correct it.

This HTML holds raw lines. It goes into the reply to the upload, and only the browser keeps it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from veilflow.components.data.fields import chosen_options, reading_field
from veilflow.components.data.steps import step_cards
from veilflow.components.markup import failure, joined, tag
from veilflow.core.dataset import Dataset
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.column_options import COLUMNS, DATE_ORDER, FIRST_ROW
from veilflow.core.formats.parameters import DECIMAL, FORMAT, SEPARATOR
from veilflow.core.formats.preview import Preview
from veilflow.core.weblog.parameters import GROUPS, LOG_STEPS

MOST_COLUMNS, MOST_CHARACTERS = 60, 400
# Beyond this many columns, those in use would be out of sight unless they came first.
_COLUMNS_IN_SIGHT = 6
_GIVE_ROLES = (
    "Say what the columns hold. Events and order lines need a case and an item, journeys need a "
    "path, and counters need from, to and count."
)
_WITH_DECIMALS = {"counters", "link-counts", "nodes", "gmns", "utdf"}


def reading_view(
    preview: Preview, given: Mapping[str, str], outcome: Dataset | VeilflowError
) -> dict[str, Markup]:
    """HTML by element id."""
    data = outcome if isinstance(outcome, Dataset) else None
    formats = {preview.format, *(data.formats if data else ())}
    fields = (reading_field(option, given) for option in _options(preview, formats))
    steps = step_cards(data.account if data else None, given) if preview.format == "log" else None
    banner = _banner(preview, outcome) if isinstance(outcome, VeilflowError) else None
    return {
        "data-options": joined([_format_field(preview, given), *fields]),
        "data-reading": joined([banner, steps, _panel(preview, data)]),
    }


def _banner(preview: Preview, error: VeilflowError) -> Markup:
    title = tag("div.summary", tag("h2", preview.file), " could not be read")
    back = tag("button.button", "Back to the open data", id="drop-attempt", type="button")
    is_unknown = preview.format is None and preview.choices and "no known roles" in str(error)
    message = tag("p.notice", _GIVE_ROLES, role="alert") if is_unknown else failure(error)
    return tag("div.attempt", tag("div.bar", title, back), message)


def _format_field(preview: Preview, given: Mapping[str, str]) -> Markup:
    labels = dict(FORMAT.options)
    if preview.format and given.get("format", "auto") == "auto":
        labels["auto"] = f"Recognised: {labels[preview.format]}"
    return reading_field(replace(FORMAT, options=labels), given, with_help=False)


def _options(preview: Preview, formats: set[str | None]) -> Iterator[Any]:
    """The options that apply to these files."""
    roles = set(preview.roles.values())
    if "log" in formats:
        yield from (*LOG_STEPS["pages"].settings[::-1], *LOG_STEPS["read"].settings)
    elif formats & {"events", "journeys", "baskets"}:
        yield GROUPS
    elif preview.format is None and preview.rows and not preview.headings:
        yield from LOG_STEPS["read"].settings
    if preview.choices or "baskets" in formats:
        yield FIRST_ROW
    if formats & {"baskets", "journeys"}:
        yield SEPARATOR
    if formats & {"events", "log"}:
        yield DATE_ORDER
    if "events" in formats and "case" not in roles:
        yield from LOG_STEPS["sessions"].settings
    if formats & _WITH_DECIMALS or roles & {"weight", "count"}:
        yield DECIMAL


def _panel(preview: Preview, data: Dataset | None) -> Markup | None:
    if not preview.rows:
        return None
    hint = "Choose what each column holds, then read again." if preview.choices else ""
    steps = data.account.steps if data and data.account else ()
    hint = hint or " ".join(step.summary for step in steps if step.name in ("read", "pages"))
    title = tag("div.bar", tag("h3", f"The first lines of {preview.file}"), tag("small", hint))
    columns = _shown_columns(preview)
    heads = tag("tr", tag("th", "Line"), *(_head(preview, at) for at in columns))
    rows = (
        tag("tr", tag("td", line), *(_cell(preview, cells, at) for at in columns))
        for line, cells in preview.rows
    )
    table = tag("table", tag("thead", heads) if preview.headings else None, tag("tbody", *rows))
    kind = "columns" if preview.headings else "lines"
    return tag(f"section.panel.preview.{kind}", title, tag("div.wide", table, tabindex=0))


def _shown_columns(preview: Preview) -> list[int]:
    columns = list(range(len(preview.headings) or 1))
    if len(columns) > _COLUMNS_IN_SIGHT:
        columns.sort(key=lambda at: at not in preview.roles)
    return columns[:MOST_COLUMNS]


def _head(preview: Preview, at: int) -> Markup | None:
    if not preview.headings:
        return None
    heading, role = preview.headings[at], preview.roles.get(at, "")
    name = heading or f"Column {at + 1}"
    labels = {"": "Item" if preview.format == "one-hot" else "Not used"}
    labels |= {choice: COLUMNS[choice].label for choice in preview.choices}
    is_fixed = not preview.choices or role not in labels
    select = tag(
        "select",
        chosen_options({role: role or labels[""]} if is_fixed else labels, role),
        aria_label=f"Role of {name}",
        disabled="" if is_fixed else None,
        data_heading=heading if preview.headings.count(heading) == 1 else "",
        data_number=at + 1,
    )
    return tag("th.used" if _is_used(preview, at) else "th", tag("span", name, title=name), select)


def _cell(preview: Preview, cells: Sequence[str], at: int) -> Markup:
    text = cells[at][:MOST_CHARACTERS] if at < len(cells) else ""
    return tag("td.used" if _is_used(preview, at) else "td", text)


def _is_used(preview: Preview, at: int) -> bool:
    return at in preview.roles or preview.format == "one-hot" or not preview.headings
