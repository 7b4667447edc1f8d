"""Ways to turn counters into an automaton."""

from dataclasses import replace

from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.balance import complete
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.turning import fit_turns, has_two_way_streets

_AS_COUNTED = "The next step depends only on the counted state, not on the way there or the goal."
_NO_U_TURNS = "At each junction traffic mixes evenly, except that it turns back only where it must."


def build_automaton(counters: Counters, model: str = parameters.MODEL.default) -> Automaton:
    """`paper` normalises the counters as they are. `auto` first rules out needless U-turns."""
    parameters.MODEL.check(model)
    counters, notices = complete(counters)
    # Built in either case, so that errors and notices name the user's own junctions.
    counted = Automaton.from_counters(counters)
    automaton, assumption = counted, _AS_COUNTED
    if model == "auto" and has_two_way_streets(counters):
        automaton, assumption = Automaton.from_counters(fit_turns(counters)), _NO_U_TURNS
    return replace(
        automaton,
        trips=counted.trips,
        counted_steps=counted.counted_steps,
        assumption=assumption,
        notices=(*notices, *counted.notices),
    )
