"""Ways to turn counters into an automaton."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.errors import InputError
from veilflow.core.results import listing
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.balance import complete
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.counts.survey import Survey
from veilflow.core.routes.network import Network
from veilflow.core.routes.turning import fit_turns, needs_turns

_AS_COUNTED = "The next step depends only on the counted state, not on the way there or the goal."
_NO_U_TURNS = "At each junction traffic mixes evenly, except that it turns back only where it must."


def build_automaton(
    counters: Counters,
    model: str = parameters.MODEL.default,
    *,
    network: Network | None = None,
    balance: str = BALANCE.default,
) -> Automaton:
    """`paper` takes the counters as they are. The others rule out banned and needless turns."""
    fitting = parameters.MODEL.check(model) != "paper"
    counters, notices = complete(counters, balance)
    fitted = fit_turns(counters, network) if fitting and needs_turns(counters, network) else None
    if fitting and network is None:
        notices += _merged_directions(counters)
    return _automaton(counters, fitted, notices)


def survey_automaton(survey: Survey, model: str = parameters.MODEL.default) -> Automaton:
    """The automaton of a survey's counters. Its obstacle, if it has one, is raised."""
    fitting = parameters.MODEL.check(model) != "paper"
    if survey.counters is None:
        raise InputError(str(survey.obstacle))
    return _automaton(survey.counters, survey.fitted if fitting else None, survey.notices)


def _merged_directions(counters: Counters) -> list[str]:
    """Without a map, a symbol is whatever the file names so, even on two opposite moves."""
    if np.bincount(counters.symbol + 1)[1:].max(initial=0) < 2 or counters.emits_targets:
        return []
    source, target, size = counters.source, counters.target, len(counters.states)
    moves = (counters.symbol != SILENT) & (source != OUTSIDE) & (source != target)
    source, target, symbol = source[moves], target[moves], counters.symbol[moves]
    if not len(symbol):
        return []
    ends = np.minimum(source, target) * size + np.maximum(source, target)
    order = np.lexsort((ends, symbol))
    twice = (np.diff(symbol[order]) == 0) & (np.diff(ends[order]) == 0)
    # Where another symbol goes just one way between the same states, they are not a street's ends.
    is_paired = np.r_[twice, False] | np.r_[False, twice]
    twice &= ~np.isin(ends[order][1:], ends[order][~is_paired])
    names = [counters.symbols[both] for both in np.unique(symbol[order][1:][twice])]
    if not names:
        return []
    return [
        f"Both directions count as one for {listing(names)}. To tell them apart, give each "
        "direction its own name, or open the file with a table of nodes."
    ]


def _automaton(counters: Counters, fitted: Counters | None, notices: Sequence[str]) -> Automaton:
    # Built in either case, so that errors and notices name the user's own junctions.
    counted = Automaton.from_counters(counters)
    return replace(
        counted if fitted is None else Automaton.from_counters(fitted),
        trips=counted.trips,
        counted_steps=counted.counted_steps,
        assumption=_AS_COUNTED if fitted is None else _NO_U_TURNS,
        notices=(*notices, *counted.notices),
    )
