"""What a data set holds, as HTML."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
from markupsafe import Markup

from veilflow.components.data.steps import step_cards
from veilflow.components.markup import about, figure_tile, joined, notices, tag
from veilflow.components.pages import Request, View
from veilflow.components.tables import table
from veilflow.components.workspace import suits
from veilflow.core.dataset import Dataset, LineAccount
from veilflow.core.formats.parameters import FORMAT
from veilflow.core.formats.row_accounts import ROW_REASONS
from veilflow.core.results import amount, counted, percent
from veilflow.core.routes.counters import OUTSIDE, Counters
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import label, street_name
from veilflow.core.sequences import Sequences
from veilflow.core.weblog.parameters import REASONS

ROWS_SHOWN, STEPS_SHOWN = 10, 12
_NOUNS = {
    "log": ("sessions", "pages"),
    "events": ("cases or sessions", "activities or pages"),
    "orders": ("baskets", "items"),
    "one-hot": ("baskets", "items"),
}


def data_view(request: Request) -> View:
    data, account = request.data, request.data.account
    formats = "; ".join(FORMAT.options[name] for name in data.formats)
    tiles = tag("div.tiles", *(figure_tile(*figure) for figure in _figures(data)))
    return {
        "html": {
            "data-summary": joined(
                [tag("h2", data.name), f" read as {formats}" if formats else ""]
            ),
            "data-actions": joined(_actions(data, request.settings["data"])),
            "data-notices": joined([about(data), notices(data.notices)]),
            "data-figures": joined([tiles, account and _account(account)]),
            "data-counts": step_cards(account, None) if account and account.steps else "",
            "data-tables": tag("div.panels", *_panels(data)),
        }
    }


def _actions(data: Dataset, key: str) -> Iterator[Markup]:
    if data.account and data.account.kept < data.account.lines:
        yield tag(
            "a.button",
            "Download dropped lines",
            href=f"/dropped/{key}",
            download="veilflow-dropped-lines.csv",
        )
    for page in ("routes", "rules"):
        if suits(data, page):
            yield tag("button.button", f"Find {page}", type="button", data_open=page)


def _figures(data: Dataset) -> Iterator[tuple[str, str]]:
    if (trips := data.sequences) is not None:
        yield amount(trips.total), _nouns(data)[0]
        yield f"{len(trips.names):,}", _nouns(data)[1]
        if len(trips):
            yield f"{np.average(trips.lengths, weights=trips.weights):.1f}", "in each, on average"
    if data.counters is not None:
        yield f"{len(data.counters.count):,}", "counters"
        yield f"{len(data.counters.states):,}", "states"
        yield f"{len(data.counters.symbols):,}", "symbols"
    if data.network is not None:
        yield f"{len(data.network.junctions):,}", "junctions"
        yield f"{len(data.network.links):,}", "links in the network"
    if data.release is not None:
        yield f"{data.release.rows:,}", "randomised rows"
        yield f"{len(data.release.names):,}", "items"
        yield f"{data.release.mechanism.epsilon:.2f}", "ε for one cell"


def _panels(data: Dataset) -> Iterator[Markup]:
    if data.account is not None and data.account.rejects:
        rejects = ([one.file, one.line, one.reason] for one in data.account.rejects[:ROWS_SHOWN])
        yield _panel("The first lines that could not be read", ["File", "Line", "Why"], rejects)
    if data.sequences is not None:
        yield _commonest(data.sequences, data.network)
        first = ([_steps(names, data.network)] for names in data.sequences.to_lists(ROWS_SHOWN))
        yield _panel(f"The first {_nouns(data)[0]}", ["In order"], first)
    if data.counters is not None:
        yield _largest(data.counters)


def _account(account: LineAccount) -> Markup:
    """A bar of all the lines, cut by what became of them."""
    fates = {"kept": account.kept} | {why: n for why, n in account.dropped.items() if n}
    wording = REASONS | ROW_REASONS
    parts, keys = [], []
    for number, (fate, lines) in enumerate(fates.items()):
        share = percent(lines / (account.lines or 1))
        title = f"{share} dropped: {wording.get(fate, fate)}" if number else f"{share} kept"
        parts.append(tag(f"i.fate{number}", style=f"flex-grow: {lines}", title=title))
        figure = tag("b", f"{lines:,}")
        keys.append(tag("li", tag(f"i.fate{number}"), figure, f" {fate}", title=title))
    dropped = account.lines - account.kept
    balance = f" = {account.kept:,} kept + {dropped:,} dropped" if dropped else ", and all kept"
    title = tag("p", tag("b", f"{counted(account.lines, 'line')} read"), balance)
    return tag("section.account", title, tag("div.fates", *parts), tag("ul", *keys))


def _steps(names: Sequence[str], network: Network | None) -> Markup:
    if network and network.streets and all(name in network.link_index for name in names):
        streets = (street_name(network.link_index[name], network) for name in names)
        names = [street for street, _ in groupby(streets)]
    more = f"and {len(names) - STEPS_SHOWN:,} more" if len(names) > STEPS_SHOWN else None
    return joined([*(tag("span.item", name) for name in names[:STEPS_SHOWN]), more])


def _commonest(trips: Sequences, network: Network | None) -> Markup:
    weights = None if trips.weights is None else np.repeat(trips.weights, trips.lengths)
    visits = np.bincount(trips.symbols, weights, len(trips.names))
    top = np.argsort(-visits, kind="stable")[:ROWS_SHOWN]
    rows = ([_named(trips.names[i], network), amount(visits[i])] for i in top)
    return tag("section.panel", tag("h3", "Most frequent"), table(["Name", "Times"], rows))


def _named(symbol: str, network: Network | None) -> Markup:
    """A link's id stays beside its street, as the commands take ids."""
    if network and network.streets and symbol in network.link_index:
        return joined([label(symbol, network), " ", tag("small", symbol)])
    return joined([symbol])


def _largest(counters: Counters) -> Markup:
    def state(number: int, outside: str) -> object:
        return tag("small", outside) if number == OUTSIDE else counters.states[number]

    rows = (
        [
            state(counters.source[row], "entry"),
            state(counters.target[row], "exit"),
            "unknown" if np.isnan(counters.count[row]) else amount(counters.count[row]),
        ]
        for row in np.argsort(-counters.count, kind="stable")[:ROWS_SHOWN]
    )
    heads = ["From", "To", "Count"]
    return tag("section.panel", tag("h3", "The largest counters"), table(heads, rows, words=2))


def _nouns(data: Dataset) -> tuple[str, str]:
    """What the data's sequences are called, and what they are made of."""
    if data.network:
        return "trips", "links used"
    known = (_NOUNS[name] for name in data.formats if name in _NOUNS)
    return next(known, ("sessions or baskets", "pages or items"))


def _panel(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    return tag("section.panel", tag("h3", title), table(heads, rows, words=len(heads)))
