"""The Rules page's charts."""

from typing import Any

import numpy as np

from veilflow.components.charts import BLUE, GREY, figure, plain_text
from veilflow.core.evaluation.trial import Trial

MOST_POINTS = 300


def estimated_against_true(trial: Trial) -> dict[str, Any] | None:
    """Each itemset's estimate, and what counting the noisy table as it stands would give."""
    itemsets = trial.rules.itemsets
    if trial.score is None or not len(itemsets):
        return None
    rows = np.unique(np.linspace(0, len(itemsets) - 1, MOST_POINTS).astype(int))
    names = [plain_text(", ".join(items)) for items in itemsets.items(rows)]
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
    }
    diagonal = {"x": span, "y": span, "mode": "lines", "line": {"color": GREY, "width": 1}}
    shown = f" ({len(rows)} of {len(itemsets):,} itemsets)" * (len(rows) < len(itemsets))
    return figure(
        [
            {**diagonal, "showlegend": False, "hoverinfo": "skip"},
            points("Uncorrected", raw, {"color": GREY, "size": 4, "symbol": "x", "opacity": 0.6}),
            points("Estimated", estimate, {"color": BLUE, "size": 6, "opacity": 0.8}),
        ],
        x={**axis, "title": f"True support{shown}"},
        y={**axis, "title": "From the noisy table"},
        legend={"x": 0, "y": 1, "traceorder": "reversed"},
    )
