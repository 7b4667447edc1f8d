"""What the map says about traffic before it is fitted: where trips go, and by which routes."""

from dataclasses import dataclass, replace

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.routes.destinations.flows import NO_WAY, Ways, load, sum_ways
from veilflow.core.routes.destinations.moves import Moves
from veilflow.core.routes.destinations.setting import Setting


@dataclass(frozen=True, kw_only=True)
class Habits:
    """How drivers choose routes. `detour` and `turn` are the logarithms of the factors by which a
    route is less likely: for a detour as long as the mean trip, and for a right-angled turn.

    A link's time is divided by its traffic to the power `main_roads`.
    """

    detour: float
    turn: float
    main_roads: float = 0.0


U_TURN = 6.0
# Habits are stated for trips of up to this many links.
_USUAL_LINKS = 15
# Sharpening stops where the longest trip weighs e to the minus this, well above NO_WAY.
_FAINTEST = 330
# A pair keeps at least this much of its trips if its best routes are counted as empty.
_CLOSED_ROUTES = 0.05
# Among many short links, ever longer ways can outweigh the short ones. Each move is then made
# less likely until it could be this much likelier (as a logarithm) with all sums still finite.
_MARGIN = 0.15
_DETERRENCE = (0.0, 1.0, 2.0, 3.0, 4.5)


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior:
    """`trips` is by origin and group of exits, and `log_weight` by move."""

    trips: Floats
    log_weight: Floats


def sharpened(habits: Habits, setting: Setting) -> Habits:
    """A trip of more links has more ways round, which together would outweigh the best one."""
    most = _FAINTEST * setting.mean_trip / setting.longest_trip
    detour = min(habits.detour * setting.links_per_trip / _USUAL_LINKS, most)
    return replace(habits, detour=max(detour, habits.detour))


def prior_of(setting: Setting, habits: Habits) -> Prior:
    moves, everywhere = setting.moves, setting.everywhere
    seconds = setting.seconds * setting.busyness**-habits.main_roads
    cost = np.append(seconds, 0)[everywhere.target] / setting.mean_trip
    on_map = -habits.detour * cost
    on_map[everywhere.turns] -= habits.turn * setting.bends + U_TURN * setting.u_turns
    on_map = _finite(everywhere, on_map)
    log_weight = on_map[np.searchsorted(everywhere.number, moves.number)]

    ways, drawn = _ways(setting, moves, log_weight), moves.guess[moves.exits]
    through = setting.origins @ ways.through
    still_open = through / np.maximum(
        setting.origins @ _ways(setting, everywhere, on_map).through, NO_WAY
    )
    liking = (through > NO_WAY) * setting.apart * np.maximum(still_open, _CLOSED_ROUTES)
    trips = _balanced(setting, liking)
    if setting.group.max() + 1 < len(drawn):
        # Within a group, the nearest exits would otherwise take all of the traffic.
        for _ in range(3):
            arriving = _loaded(setting, ways, trips)[moves.exits]
            log_weight[moves.exits] += np.log(drawn / np.maximum(arriving, NO_WAY)).clip(-5, 5)
            ways = _ways(setting, moves, log_weight)

    # Trips are as short as it takes to make about as much traffic as was counted.
    nearness, least = np.maximum(through, NO_WAY) ** (1 / habits.detour), np.inf
    for deterrence in _DETERRENCE:
        shorter = _balanced(setting, liking * nearness**deterrence)
        excess = abs((moves.adds @ _loaded(setting, ways, shorter) - moves.count).sum())
        if excess >= least:
            break
        trips, least = shorter, excess
    return Prior(trips=trips, log_weight=log_weight)


def _finite(moves: Moves, log_weight: Floats) -> Floats:
    is_turn = np.arange(len(log_weight)) < moves.turns.stop
    while moves.equations.factorise(np.exp(log_weight[is_turn] + _MARGIN)) is None:
        log_weight = log_weight - _MARGIN * is_turn
    return log_weight


def _ways(setting: Setting, moves: Moves, log_weight: Floats) -> Ways:
    ways = sum_ways(moves, setting.group, log_weight)
    assert ways is not None
    return ways


def _loaded(setting: Setting, ways: Ways, trips: Floats) -> Floats:
    appeal = trips / np.maximum(setting.origins @ ways.through, NO_WAY)
    return load(ways, setting.origins.T @ appeal).volume


def _balanced(setting: Setting, liking: Floats) -> Floats:
    """Trips in proportion to `liking`, scaled to the entries and the exits."""
    moves, trips = setting.moves, liking.copy()
    sent = setting.origins @ moves.guess[moves.entries]
    drawn = np.bincount(setting.group, moves.guess[moves.exits])
    for _ in range(20):
        trips *= drawn / np.maximum(trips.sum(axis=0), NO_WAY)
        trips *= (sent / np.maximum(trips.sum(axis=1), NO_WAY))[:, None]
    return trips
