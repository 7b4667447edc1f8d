"""The entry-to-exit matrix, as a heat map and a table."""

from typing import Any

import numpy as np

from veilflow.components.charts import BLUES, figure, plain_text
from veilflow.components.markup import joined
from veilflow.components.pages import Request
from veilflow.components.routes.marks import Dots, Marks
from veilflow.components.routes.tool import Answer, Tool, counting, headline, open_street
from veilflow.components.tables import page_rows, pager, table
from veilflow.core.analysis.questions import trip_matrix
from veilflow.core.arrays import Floats, Ints
from veilflow.core.results import amount
from veilflow.core.routes.questions.gateways import OTHER
from veilflow.core.routes.questions.matrix import TripMatrix

_BUSIEST, _LISTED = 15, 100


def _answer(request: Request) -> Answer:
    matrix = trip_matrix(request.data, gates=_BUSIEST, **counting(request))
    flows = _named_flows(trip_matrix(request.data, gates=_LISTED, **counting(request)))
    size, flows = len(flows), [flows[row] for row in page_rows(request, len(flows), {})]
    dots = [
        _dots(matrix, "entry", matrix.entries, matrix.trips.sum(axis=1)),
        _dots(matrix, "exit", matrix.exits, matrix.trips.sum(axis=0)),
    ]
    return Answer(
        summary=headline(f"{amount(matrix.automaton.trips)} trips", "from entry to exit"),
        notices=matrix.notices,
        rows=joined([table(["From", "To", "Trips"], flows, words=2), pager(request, size)]),
        marks=Marks(dots=dots if matrix.network else ()),
        view={"charts": {"routes-chart": _heat_map(matrix)}},
    )


def _between_named(matrix: TripMatrix) -> Floats:
    named: Floats = matrix.trips[np.ix_(matrix.entries != OTHER, matrix.exits != OTHER)]
    return named


def _named_flows(matrix: TripMatrix) -> list[list[str]]:
    """The largest flows between named gates."""
    trips = _between_named(matrix)
    cells = np.argsort(-trips, axis=None, kind="stable")[: min(np.count_nonzero(trips), 300)]
    return [
        [matrix.entry_labels[entry], matrix.exit_labels[exit_], amount(trips[entry, exit_])]
        for entry, exit_ in zip(*np.unravel_index(cells, trips.shape), strict=True)
    ]


def _dots(matrix: TripMatrix, side: str, gates: Ints, trips: Floats) -> Dots:
    gates, trips = gates[gates != OTHER], trips[gates != OTHER]
    verb = "enter" if side == "entry" else "leave"
    tips = [
        f"{amount(count)} trips {verb} at {matrix.gateways.label(gate)}"
        for gate, count in zip(gates.tolist(), trips, strict=True)
    ]
    # An exit is drawn smaller, so that an entry at the same junction shows as a ring around it.
    weights = trips / trips.max(initial=1e-12) * (1 if side == "entry" else 0.4)
    return Dots("", side, gates.tolist(), weights.round(3).tolist(), tips)


def _heat_map(matrix: TripMatrix) -> dict[str, Any]:
    """The other gates together would outshine each named one, so they are left out."""
    named = _between_named(matrix)
    entries, exits = matrix.entry_labels[: named.shape[0]], matrix.exit_labels[: named.shape[1]]

    def axis(title: str, labels: list[str]) -> dict[str, Any]:
        short = [plain_text(label, most=15) for label in labels]
        ticks = {"tickvals": list(range(len(labels))), "ticktext": short, "tickfont": {"size": 10}}
        return {**ticks, "title": title, "showgrid": False}

    cells = {
        "type": "heatmap",
        "z": named.round(1).tolist(),
        "text": [
            [f"{plain_text(entry)} → {plain_text(exit_)}" for exit_ in exits] for entry in entries
        ],
        "hovertemplate": "%{text}<br>%{z:,.0f} trips<extra></extra>",
        "colorscale": BLUES,
        "zmin": 0,
        "zmax": float(named.max(initial=1e-9)),
        "xgap": 1,
        "ygap": 1,
        "colorbar": {"thickness": 8, "outlinewidth": 0, "xpad": 2},
    }
    return figure(
        [cells],
        x={**axis("Busiest exits", exits), "tickangle": -50},
        y={**axis("Busiest entries", entries), "autorange": "reversed"},
    )


GATES = Tool(
    name="gates",
    title="Entry to exit",
    help="How many trips go from each entry to each exit.",
    thresholds=(),
    answer=_answer,
    result=lambda request: trip_matrix(request.data, **counting(request)),
    act=open_street,
)
