"""An automaton with no coordinates, as a diagram of its states."""

import numpy as np

from veilflow.components.routes.placement import flowing_right, on_grid, spread_out
from veilflow.components.routes.scene import Elements, Scene
from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.results import amount, percent
from veilflow.core.routes.automaton import Automaton

MOST_STATES = 30
MOST_LABELLED_STEPS = 24
_STEPS_FOR_A_PAGE = 2
_LONGEST_LABEL = 20
_GATE_SHARE = 0.04


def state_diagram(automaton: Automaton) -> Scene:
    """States as circles, with each transition's symbol and probability on its arrow."""
    shown = np.flatnonzero(automaton.visits > 0)
    source, target = (np.searchsorted(shown, end) for end in (automaton.source, automaton.target))
    xy = 170 * flowing_right(spread_out(source, target, len(shown)), automaton.start[shown])
    elements = Elements()
    for state, (x, y) in zip(shown.tolist(), xy, strict=True):
        name = automaton.states[state]
        tip = f"{name}: {amount(automaton.visits[state] * automaton.trips)} visits"
        elements.node(state, x, y, "state", label=_shortened(name), tip=tip)
    # Gates lie on the side that faces away from the other states, clear of the arrows.
    outward = np.angle(xy @ [1, 1j] - 1e-9)
    entry_at, exit_at = (
        xy + 34 * np.column_stack([np.cos(outward + turn), np.sin(outward + turn)])
        for turn in (0.35, -0.35)
    )
    _add_gates(elements, automaton, shown, automaton.start, (entry_at, exit_at), least=0)
    return _with_steps(elements, automaton, np.arange(len(source)), "", symbols=True)


def page_diagram(automaton: Automaton) -> Scene:
    """For states that are their own symbols: the busiest pages and the main steps between them."""
    size, from_start = len(automaton.states), automaton.start[automaton.source] > 0
    visits = np.where(automaton.start > 0, 0, automaton.visits)
    entries = sum_by(automaton.target[from_start], automaton.uses[from_start], size)
    shown = np.argsort(-visits, kind="stable")[: min(MOST_STATES, np.count_nonzero(visits))]
    place = np.full(size, -1)
    place[shown] = np.arange(len(shown))
    source, target = place[automaton.source], place[automaton.target]
    between = np.flatnonzero((source >= 0) & (target >= 0))
    steps, main = _main_steps(automaton, between, _STEPS_FOR_A_PAGE * len(shown))
    xy = spread_out(source[steps], target[steps], len(shown), np.where(main, 1.0, 2.5))

    labels = [_shortened(automaton.states[state]) for state in shown]
    widths = np.array([14 + 6.8 * len(label) for label in labels])
    roomy = len(steps) <= MOST_LABELLED_STEPS
    xy = on_grid(
        flowing_right(xy, entries[shown]),
        widths.max(initial=0) + (70 if roomy else 18),
        90 if roomy else 54,
    )
    elements = Elements()
    for state, (x, y), label, width in zip(shown.tolist(), xy, labels, widths, strict=True):
        name = automaton.states[state]
        tip = f"{name}: {amount(visits[state] * automaton.trips)} visits"
        elements.node(state, x, y, "page", label=label, symbol=name, width=width, tip=tip)
    beside = np.outer(widths / 2 + 5, [1, 0])
    _add_gates(elements, automaton, shown, entries, (xy - beside, xy + beside), least=_GATE_SHARE)
    pages, all_steps = np.count_nonzero(visits), np.count_nonzero(~from_start)
    caption = (
        f"Drawn: {len(shown):,} of {pages:,} places and {len(steps):,} of {all_steps:,} steps, "
        "the busiest. All are mined."
    )
    return _with_steps(
        elements, automaton, steps, caption if len(steps) < all_steps else "", symbols=False
    )


def _main_steps(automaton: Automaton, steps: Ints, most: int) -> tuple[Ints, Bools]:
    """The busiest way into each page, which is `main`, and then the busiest others."""
    steps = steps[np.argsort(-automaton.uses[steps], kind="stable")]
    onward = np.flatnonzero(automaton.source[steps] != automaton.target[steps])
    main = np.zeros(len(steps), dtype=bool)
    main[onward[np.unique(automaton.target[steps[onward]], return_index=True)[1]]] = True
    kept = main | (np.cumsum(~main) <= max(most, MOST_LABELLED_STEPS) - main.sum())
    return steps[kept], main[kept]


def _add_gates(
    elements: Elements,
    automaton: Automaton,
    shown: Ints,
    entries: Floats,
    places: tuple[Floats, Floats],
    *,
    least: float,
) -> None:
    shares = {"entry": entries, "exit": automaton.visits * automaton.stop}
    for (kind, share), xy in zip(shares.items(), places, strict=True):
        for state, (x, y) in zip(shown.tolist(), xy, strict=True):
            if share[state] > least:
                trips, name = share[state] * automaton.trips, automaton.states[state]
                elements.gate(kind, x, y, trips=trips, size=14, place=name)


def _with_steps(
    elements: Elements, automaton: Automaton, steps: Ints, caption: str, *, symbols: bool
) -> Scene:
    traffic = automaton.uses * automaton.trips
    busiest = float(traffic[steps].max(initial=1e-12))
    for step in steps[np.argsort(traffic[steps], kind="stable")].tolist():
        source, target = int(automaton.source[step]), int(automaton.target[step])
        symbol = automaton.symbols[automaton.symbol[step]]
        chance = percent(automaton.probability[step])
        name = f"{_shortened(symbol)}  " * symbols
        label = name + chance if len(steps) <= MOST_LABELLED_STEPS else name.strip()
        ends = f"{automaton.states[source]} → {automaton.states[target]}"
        tip = f"{ends}{f' by {symbol}' * symbols}: {amount(traffic[step])} ({chance} of departures)"
        own = {"symbol": symbol} if symbols else {}
        elements.edge(source, target, "step", traffic[step] / busiest, label=label, tip=tip, **own)
    return Scene(elements=elements.all, caption=caption, busiest=busiest)


def _shortened(name: str) -> str:
    """Keep the end, which is where paths differ."""
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]
