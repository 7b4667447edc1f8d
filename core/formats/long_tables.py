"""Tables with one event or one item a row: case, activity and time; or invoice and item."""

from collections.abc import Sequence

from veilflow.core.formats.column_options import NO_COLUMN
from veilflow.core.formats.layouts import Layout, column_name, unused_like
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, heading_key


def _ids(stems: str) -> tuple[str, ...]:
    endings = ("id", "no", "nr", "num", "number", "key", "")
    return tuple(stem + ending for stem in stems.split() for ending in endings)


_SESSIONS = (*_ids("session usersession gasession visit"),)
_VISITORS = _ids("visitor fullvisitor userpseudo user client customer member anonymous distinct")
_GOODS = (
    "itemname", "productname", "itemdescription", "productdescription", "lineitemname", "item",
    "product", "items", "products", "description", "article", "itemid", "productid", "sku",
    "stockcode", "productcode", "itemcode", "articleid", "itemno", "itemnumber",
)  # fmt: skip
_ACTIVITIES = (
    "conceptname", "activity", "activityname", "page", "pagepath", "pageurl", "url", "path",
    "pagelocation", "pagename", "pagetitle", "screen", "screenname", "event", "eventname", "action",
    "task",
)  # fmt: skip
_TIMES = (
    "timetimestamp", "timestamp", "eventtimestamp", "eventtime", "datetime", "time", "ts",
    "completetimestamp", "starttimestamp", "starttime", "endtimestamp", "endtime", "completetime",
    "createdat", "occurredat", "step", "stepnumber", "seq", "position", "hitnumber", "eventindex",
)  # fmt: skip
_LOOKS_LIKE_TIME = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}.*|\d\d?:\d\d.*|1\d{9}(\d{3}){0,3}"

ORDERS = Layout(
    noun="order lines",
    roles={
        "case": (*_ids("invoice order transaction basket receipt bill cart ticket"), "tid"),
        "item": _GOODS,
        "quantity": ("quantity", "qty", "units", "lineitemquantity", "quantityordered"),
        "visitor": _VISITORS,
    },
    needed=(("case",), ("item",)),
)
EVENTS = Layout(
    noun="an event table",
    roles={
        "case": (
            "caseconceptname",
            *_ids("case trace"),
            *_SESSIONS,
            *_ids("trip journey"),
            *("sequenceid", "orderid", "ticketid"),
        ),
        "visitor": _VISITORS,
        "item": (*_ACTIVITIES, *_GOODS, "eventtype", "activityid", "pageid"),
        "time": _TIMES,
        "date": ("date", "eventdate", "day"),
        "lifecycle": ("lifecycletransition", "lifecycle"),
    },
    needed=(("case", "visitor"), ("item",)),
)


def read_orders(sources: Sequence[Source], options: ReadOptions) -> Parts:
    from veilflow.core.formats.long_rows import sequences_of

    return sequences_of([(one, _order_header(one, options)) for one in sources], options)


def read_events(sources: Sequence[Source], options: ReadOptions) -> Parts:
    from veilflow.core.formats.long_rows import sequences_of

    tables = [(source, _event_header(source, options)) for source in sources]
    header = tables[0][1]
    keys = [heading_key(header.headings[at]) for at in header.positions.get("case", [])]
    return sequences_of(tables, options, per_visitor=any(key in _SESSIONS for key in keys))


def _order_header(source: Source, options: ReadOptions) -> Header:
    header = ORDERS.header(source, options)
    is_settled = "quantity" in header.positions or "quantity" in options.columns
    if not is_settled and (numbers := unused_like(source, header, r"-?\d{1,4}")):
        source.note(
            "no column is known as the quantity, so any returns count as sales. If it is "
            f"{column_name(header, numbers[-1])}, give it as quantity_column."
        )
    return header


def _event_header(source: Source, options: ReadOptions) -> Header:
    header = EVENTS.header(source, options)
    if header.positions.keys() & {"time", "date"} or options.columns.get("time") == NO_COLUMN:
        return header
    if times := unused_like(source, header, _LOOKS_LIKE_TIME):
        raise source.error(
            f"the column {column_name(header, times[0])} may be the time of each event. Give it as "
            "time_column, or set that to none to keep the order of the rows.",
            header.line,
        )
    source.note("there is no time column, so events keep the order of the rows.")
    return header
