"""Exact probabilities of gapped patterns (Eq. 7)."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.errors import LimitError, ParameterError
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.bounded import BoundedSupports
from veilflow.core.routes.follows import Follows
from veilflow.core.routes.gaps import ANY_GAPS, Gaps
from veilflow.core.routes.slots import Slots
from veilflow.core.routes.tables import ROOM, build_follows

# A table is made for one of these parts of the support asked for, the lowest that costs little
# more: up to this many symbols times states, or this many times the symbols needed.
_HEADROOM = (0.125, 0.25, 0.5, 0.7, 0.85)
_QUICK_WORK, _MORE_SYMBOLS = 12_000_000, 1.25
# In a city even a small table is slow, and one of this many symbols is not much slower.
_CITY_SYMBOLS = 8_000
_LOWEST = 0.99 * parameters.LOWEST_OFFERED


def frequent_follows(automaton: Automaton, floor: float, gaps: Gaps = ANY_GAPS) -> Follows:
    """H for every symbol and pair that can reach `floor`, reused while the floor stays above.

    A floor that has fallen once will fall again, so a second table is made with room to spare. So
    is the first table of a mixture, which takes too long to make between two moves of a slider.
    """
    key = "follows" if gaps == ANY_GAPS else "follows with gaps"
    known: Follows | None = automaton.memo.get(key)
    if known and known.gaps == gaps and known.floor <= floor:
        return known
    slots, follows = Slots.of(automaton, _candidates(automaton, floor)), None
    again = known is not None and known.gaps == gaps
    if len(slots) and (again or (not slots.single and slots.chained)):
        with suppress(LimitError):
            if least := _lower_floor(slots, floor, whole_range=again and gaps.most is None):
                roomy = Slots.of(automaton, _candidates(automaton, least))
                # Rows must not depend on which table is at hand.
                if (roomy.single, roomy.chained) == (slots.single, slots.chained):
                    follows = build_follows(roomy, least, gaps)
    follows = automaton.memo[key] = follows or build_follows(slots, floor, gaps)
    return follows


def prepare_slider(automaton: Automaton) -> None:
    """In a city, make the table for the whole of σ's slider now, so that no move waits for it."""
    if automaton.memo.get("prepared"):
        return
    known, symbols = automaton.memo.get("follows"), _candidates(automaton, _LOWEST)
    needed = 0 < len(symbols) <= _CITY_SYMBOLS and not (known and known.floor <= _LOWEST)
    if needed and automaton.solver.factors:
        with suppress(LimitError):
            if (slots := Slots.of(automaton, symbols)).chained:
                automaton.memo["follows"] = build_follows(slots, _LOWEST)
    automaton.memo["prepared"] = True


def _lower_floor(slots: Slots, floor: float, *, whole_range: bool) -> float | None:
    automaton = slots.automaton
    # On a web graph each symbol takes many passes over the links.
    size = len(automaton.source) if automaton.solver.like_a_site else len(automaton.states)
    most = max(_QUICK_WORK / size, _MORE_SYMBOLS * len(slots.symbols))
    choices = [(part * floor, most) for part in _HEADROOM]
    if whole_range and floor > _LOWEST and slots.chained and automaton.solver.factors:
        choices.insert(0, (_LOWEST, _CITY_SYMBOLS))
    return next((low for low, most in choices if len(_candidates(automaton, low)) <= most), None)


def _candidates(automaton: Automaton, floor: float) -> Ints:
    return np.flatnonzero(automaton.expected >= floor * ROOM)


def symbol_supports(automaton: Automaton, symbols: Ints) -> Floats:
    """P(x) for each of the symbols (Eq. 4)."""
    slots = Slots.of(automaton, symbols)
    support = np.zeros(len(automaton.symbols))
    support[slots.symbols] = slots.per_symbol(slots.expected @ slots.first_time_alone())
    return support[symbols]


def pattern_support(
    automaton: Automaton, pattern: Sequence[str], *, min_gap: object = None, max_gap: object = None
) -> float:
    """The probability that a trip holds these symbols in this order, and skips from `min_gap` to
    `max_gap` symbols between each and the next: by default, any number."""
    gaps = Gaps.of(min_gap, max_gap)
    if not isinstance(automaton, Automaton):
        given = type(automaton).__name__
        raise ParameterError(f"Expected an automaton from veilflow.automaton_of(), not a {given}.")
    if not len(pattern):
        raise ParameterError("A pattern needs at least one step.")
    if not automaton.symbol_index.keys() >= set(pattern):
        return 0.0
    symbols = np.array([automaton.symbol_index[name] for name in pattern])
    follows, own = _own_table(automaton, symbols, gaps)
    if follows is None or (own < 0).any():
        return 0.0
    support = follows.windows(own)[0, -1:]
    if gaps.most is not None:
        support = BoundedSupports(follows).of(own[None], support)
    return float(support[0])


def stretch_supports(
    automaton: Automaton, pattern: Ints, per_state: Floats | None = None, gaps: Gaps = ANY_GAPS
) -> Floats:
    """`Follows.windows` for a pattern of the automaton's symbols, however rare."""
    follows, own = _own_table(automaton, pattern, gaps)
    if follows is None:
        return np.zeros((len(pattern), len(pattern)))
    if gaps.most is None:
        grid = follows.windows(np.maximum(own, 0), per_state)
    else:
        grid = BoundedSupports(follows).windows(np.maximum(own, 0))
    for unused in np.flatnonzero(own < 0):
        grid[: unused + 1, unused:] = 0
    return grid


def _own_table(automaton: Automaton, pattern: Ints, gaps: Gaps) -> tuple[Follows | None, Ints]:
    """The table of a pattern's symbols, and their numbers in it: -1 if no trip emits one."""
    slots = Slots.of(automaton, pattern)
    number = np.full(len(automaton.symbols), -1)
    number[slots.symbols] = np.arange(len(slots.symbols))
    return build_follows(slots, 0.0, gaps) if len(slots) else None, number[pattern]
