"""The Rules page's charts, as plain Plotly figures. The stylesheet colours their axes."""

import html
from typing import Any

import numpy as np

from veilflow.core.evaluation.trial import Trial

MOST_POINTS = 300
_BLUE, _GREY = "#2f7ed8", "#909296"


def estimated_against_true(trial: Trial) -> dict[str, Any] | None:
    """Each itemset's estimate, and what counting the noisy table as it stands would give."""
    itemsets = trial.rules.itemsets
    if trial.score is None or not len(itemsets):
        return None
    rows = np.unique(np.linspace(0, len(itemsets) - 1, MOST_POINTS).astype(int))
    # Plotly reads tags in text, so names are escaped.
    names = [html.escape(", ".join(items), quote=False) for items in itemsets.items(rows)]
    true, estimate = trial.score.true_support[rows], itemsets.support[rows]
    raw = itemsets.raw_support[rows]
    every = np.concatenate([true, estimate, raw])
    span = [max(every.min(), estimate.min() / 10) / 1.2, every.max() * 1.2]

    def points(name: str, values: Any, marker: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": np.maximum(true, span[0] * 1.1).round(5).tolist(),
            "y": values.round(5).tolist(),
            "customdata": true.round(5).tolist(),
            "text": names,
            "marker": marker,
            "hovertemplate": "%{text}<br>%{y:.1%}, truly %{customdata:.1%}<extra></extra>",
        }

    axis = {
        "type": "log",
        "range": np.log10(span).tolist(),
        "tickvals": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 1],
        "tickformat": "~%",
        "fixedrange": True,
    }
    diagonal = {"x": span, "y": span, "mode": "lines", "line": {"color": _GREY, "width": 1}}
    shown = f" ({len(rows)} of {len(itemsets):,} itemsets)" * (len(rows) < len(itemsets))
    return {
        "data": [
            {**diagonal, "showlegend": False, "hoverinfo": "skip"},
            points("Uncorrected", raw, {"color": _GREY, "size": 4, "symbol": "x", "opacity": 0.6}),
            points("Estimated", estimate, {"color": _BLUE, "size": 6, "opacity": 0.8}),
        ],
        "layout": {
            "xaxis": {**axis, "title": {"text": f"True support{shown}", "standoff": 4}},
            "yaxis": {**axis, "title": {"text": "From the noisy table", "standoff": 4}},
            "legend": {"x": 0, "y": 1, "traceorder": "reversed"},
            "margin": {"l": 48, "r": 8, "t": 6, "b": 38},
            "font": {"size": 11, "family": "sans-serif"},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
        },
    }
