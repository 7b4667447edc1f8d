"""What all Plotly figures share. They are plain dictionaries, which build ten times faster."""

import html
from typing import Any

# These read on both themes. The stylesheet colours the axes.
BLUE, ORANGE, GREY = "#2f7ed8", "#e08600", "#909296"
BLUES = [[0, "rgba(47,126,216,0.04)"], [0.25, "rgba(47,126,216,0.45)"], [1, "rgba(25,105,215,1)"]]


def figure(
    traces: list[dict[str, Any]], *, x: dict[str, Any], y: dict[str, Any], **layout: Any
) -> dict[str, Any]:
    def axis(own: dict[str, Any]) -> dict[str, Any]:
        title = {"text": own["title"], "standoff": 4}
        return {"fixedrange": True, "automargin": True, "zeroline": False, **own, "title": title}

    return {
        "data": traces,
        "layout": {
            "xaxis": axis(x),
            "yaxis": axis(y),
            "margin": {"l": 40, "r": 8, "t": 6, "b": 36},
            "font": {"size": 11, "family": "sans-serif"},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            **layout,
        },
    }


def plain_text(text: str, *, most: int = 200) -> str:
    """Plotly reads tags in text, so a user's names are escaped."""
    return html.escape(text if len(text) <= most else text[: most - 1] + "…", quote=False)
