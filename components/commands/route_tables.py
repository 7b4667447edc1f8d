"""How the commands word routes, and the answers about them."""

from typing import Any

from veilflow.components.commands.terminal import Cells, printable
from veilflow.core.evaluation.routes import RouteScore
from veilflow.core.results import amount, counted, interval, listing, optional, percent
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.questions.selection import SelectLink
from veilflow.core.routes.wording import describe


def routes_title(found: Patterns) -> str:
    rows = counted(len(found), "pattern")
    return f"{rows} in {amount(found.trips)} trips. {found.automaton.assumption}"


def routes(found: Patterns) -> Cells:
    return {
        "Support": lambda row: percent(row["support"]),
        "Trips": lambda row: amount(row["trips"]),
        "95% interval": lambda row: interval(row["low"], row["high"]),
        "Confidence": lambda row: optional(row["confidence"], percent),
        "Lift": lambda row: optional(row["lift"], "{:.2f}".format),
        "p-value": lambda row: optional(row["p_value"], "{:.2g}".format),
        "Route": lambda row: describe(row["pattern"], found.network, with_extent=True),
    }


def title(found: Answer) -> str:
    return f"{found.summary} {found.automaton.assumption}"


def selection_title(found: SelectLink) -> str:
    facts, lines = found.facts(), [title(found)]
    for heading, rows in (
        ("Still on the way after", facts["steps"] if len(found.places) > 1 else []),
        ("They enter at", facts["entries"]),
        ("They leave at", facts["exits"]),
    ):
        if rows:
            places = [f"{row['label']}: {amount(row['trips'])}" for row in rows]
            lines.append(f"{heading} {listing(places)}.")
    return "\n".join(map(printable, lines))


def truth_title(found: RouteScore) -> str:
    lines = (
        f"{counted(length, 'step')}: precision {one.precision:.2f}, recall {one.recall:.2f}, "
        f"F1 {one.f1:.2f}."
        for length, one in found.by_length.items()
    )
    return "\n".join([title(found), *lines])


def truth(found: RouteScore) -> Cells:
    return {
        "True": lambda row: percent(row["true_support"]),
        "Estimated": lambda row: percent(round(row["estimated_support"], 9)),
        "Status": lambda row: row["status"],
        "Route": lambda row: describe(row["pattern"], found.network, with_extent=True),
    }


def _street(row: dict[str, Any]) -> str:
    return str(row["label"]) + ("" if row["label"] == row["symbol"] else f" [{row['symbol']}]")


CHECKS: Cells = {
    "Check": lambda row: row["check"],
    "Result": lambda row: "passes" if row["passed"] else "fails",
    "Value": lambda row: optional(row["value"], "{:.3g}".format),
    "Threshold": lambda row: optional(row["threshold"], "{:.3g}".format),
    "Margin": lambda row: optional(row["margin"], "{:+.3g}".format),
    "Why": lambda row: row["detail"],
}
FLOWS: Cells = {
    "Vehicles": lambda row: amount(row["vehicles"]),
    "Share": lambda row: percent(row["share"]),
    "Upstream": lambda row: amount(row["upstream"]),
    "Selected": lambda row: amount(row["selected"]),
    "Between": lambda row: amount(row["between"]),
    "Downstream": lambda row: amount(row["downstream"]),
    "Place": _street,
}
MATRIX: Cells = {
    "Trips": lambda row: amount(row["trips"]),
    "Of all": lambda row: percent(row["share"]),
    "Of the entry": lambda row: percent(row["share_of_entry"]),
    "From → to": lambda row: f"{row['entry_label']} → {row['exit_label']}",
}
REACH: Cells = {
    "Trips": lambda row: amount(row["trips"]),
    "New": lambda row: amount(row["new_trips"]),
    "Reached": lambda row: amount(row["reached_trips"]),
    "Share": lambda row: percent(row["reached_share"]),
    "Place": _street,
}
PAIRS: Cells = {
    "Both": lambda row: amount(row["trips"]),
    "Share": lambda row: percent(row["share"]),
    "Either": lambda row: amount(row["either_trips"]),
    "Pair": lambda row: f"{row['first_label']} … {row['second_label']}",
}
