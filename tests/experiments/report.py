"""How the experiments give their results: tables in Markdown, and charts in docs/."""

from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
STYLES = ("#0072b2", "o"), ("#d55e00", "s"), ("#009e73", "^")


@dataclass(frozen=True)
class Panel:
    """`lines` has the values at `x` for each label, and `axes` are keywords of `Axes.set`."""

    x: tuple[float, ...]
    lines: dict
    axes: dict


def show(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def draw(name, *panels):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6 * len(panels), 3.4), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for (label, y), (colour, marker) in zip(panel.lines.items(), STYLES, strict=False):
            axes.plot(panel.x, y, label=label, color=colour, marker=marker, markersize=4)
        axes.set(**panel.axes)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    figure.savefig(DOCS / name, dpi=100, metadata={"Software": None})
    print(f"\nDrew docs/{name}.")
