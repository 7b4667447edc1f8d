"""What a data set holds, as HTML."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import about, figure_tile, joined, notices, tag
from veilflow.components.pages import Request, View
from veilflow.components.tables import table
from veilflow.core.dataset import Dataset, LineAccount
from veilflow.core.formats.counter_file import counter_table
from veilflow.core.formats.parameters import FORMAT
from veilflow.core.results import amount, percent
from veilflow.core.sequences import Sequences

ROWS_SHOWN = 12


def data_view(request: Request) -> View:
    data = request.data
    formats = "; ".join(FORMAT.options[name] for name in data.formats)
    tiles = tag("div.tiles", *(figure_tile(value, label) for value, label in _figures(data)))
    return {
        "html": {
            "data-summary": joined(
                [tag("h2", data.name), f" read as {formats}" if formats else ""]
            ),
            "data-notices": joined([about(data), notices(data.notices)]),
            "data-rows": joined([tiles, tag("div.panels", *_panels(data))]),
        }
    }


def _figures(data: Dataset) -> Iterator[tuple[str, str]]:
    if (trips := data.sequences) is not None:
        yield amount(trips.total), "trips" if data.network else "sessions or baskets"
        yield f"{len(trips.names):,}", "links" if data.network else "pages or items"
        yield f"{np.average(trips.lengths, weights=trips.weights):.1f}", "steps on average"
    if data.counters is not None:
        yield f"{len(data.counters.count):,}", "counters"
        yield f"{len(data.counters.states):,}", "states"
        yield f"{len(data.counters.symbols):,}", "symbols"
    if data.network is not None:
        yield f"{len(data.network.junctions):,}", "junctions"
    if data.release is not None:
        yield f"{data.release.rows:,}", "randomised rows"
        yield f"{len(data.release.names):,}", "items"
        yield f"{data.release.mechanism.epsilon:.2f}", "ε for one cell"


def _panels(data: Dataset) -> Iterator[Markup]:
    if data.account is not None:
        yield from _account(data.account)
    if data.sequences is not None:
        yield _commonest(data.sequences)
        first = ([" → ".join(names)] for names in data.sequences.to_lists(ROWS_SHOWN))
        yield _panel(f"The first {'trips' if data.network else 'sessions'}", ["Steps"], first)
    if data.counters is not None:
        columns = counter_table(data.counters)
        rows = zip(*(cells[:ROWS_SHOWN] for cells in columns.values()), strict=True)
        cells = ([amount(c) if isinstance(c, float) else c for c in row] for row in rows)
        yield _panel("The first counters", list(columns), cells)


def _account(account: LineAccount) -> Iterator[Markup]:
    fates = {"kept": account.kept} | {f"dropped: {why}": n for why, n in account.dropped.items()}
    rows = ([fate, f"{lines:,}", percent(lines / account.lines)] for fate, lines in fates.items())
    yield _panel(f"{account.lines:,} lines read", ["Fate", "Lines", "Share"], rows)
    if account.rejects:
        rejects = ([one.file, one.line, one.reason] for one in account.rejects[:ROWS_SHOWN])
        yield _panel("The first lines that could not be read", ["File", "Line", "Why"], rejects)


def _commonest(trips: Sequences) -> Markup:
    weights = None if trips.weights is None else np.repeat(trips.weights, trips.lengths)
    visits = np.bincount(trips.symbols, weights, len(trips.names))
    top = np.argsort(-visits, kind="stable")[:ROWS_SHOWN]
    return _panel(
        "Most visited", ["Name", "Visits"], ([trips.names[i], amount(visits[i])] for i in top)
    )


def _panel(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    return tag("section.panel", tag("h3", title), table(heads, rows, words=len(heads)))
