"""ACSM against effspm, which mines trips sampled from the same automaton."""

import time

import effspm
import numpy as np

from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.mining import mine
from veilflow.core.routes.models import build_automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.routes.simulation import drive_to_destinations

from oracles.automata import grid_rows

SIDE, TRIPS, PATTERNS = 20, 20_000, 10_000
PEERS = (effspm.HTMiner, effspm.BTMiner, effspm.PrefixProjection)


def grid(side):
    number = np.arange(side * side).reshape(side, side)
    first = np.append(number[:-1], number[:, :-1])
    second = np.append(number[1:], number[:, 1:])
    return Network(
        junctions=tuple(map(str, range(side * side))),
        links=tuple(map(str, range(2 * len(first)))),
        tail=np.append(first, second),
        head=np.append(second, first),
        xy=100.0 * np.column_stack(np.divmod(number.ravel(), side)),
        seconds=np.random.default_rng(0).uniform(6, 14, 2 * len(first)),
    )


def acsm(counters, support):
    automaton = build_automaton(counters, "paper")
    return mine(automaton, support=support, alpha1=1, alpha2=1, show="all")


def fastest(repeats, function, *arguments, **options):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def compare(name, counters):
    support = 0.1
    while len(found := acsm(counters, support)) < PATTERNS:
        support /= 1.2
    support = found.support[PATTERNS - 1]
    ours, found = fastest(15, acsm, counters, support)

    sampled = sample_trips(found.automaton, TRIPS, seed=1)
    # effspm starts a new itemset at each negative id.
    trips = [[-int(link) - 1 for link in trip] for trip in sampled.to_lists() if trip]
    runs = [fastest(2, peer, trips, minsup=support * TRIPS / len(trips)) for peer in PEERS]
    theirs = min(seconds for seconds, _ in runs)
    # HTMiner is the fastest but mislabels some patterns, so the answers are checked with the last
    # miner's. They hold no single items, and a sample differs near σ: compare well clear of it.
    listed = {tuple(str(-item - 1) for item in pattern) for pattern in runs[-1][1]["patterns"]}
    sure = [row for row in found.records() if row["length"] > 1 and row["support"] > 1.5 * support]
    possible = {tuple(row["pattern"]) for row in acsm(counters, support / 1.6).records()}
    assert all(tuple(row["pattern"]) in listed for row in sure)
    assert listed <= possible
    print(
        f"{name:<42}{support:>7.2%}{len(found):>10,}{len(listed):>9,}"
        f"{ours * 1e3:>9.1f} ms{theirs * 1e3:>7.0f} ms{theirs / ours:>6.0f}×"
    )


def main():
    print(f"{'':<42}{'σ':>7}{'patterns':>10}{'effspm':>9}{'ACSM':>12}{'effspm':>10}{'ratio':>7}")
    network = grid(SIDE)
    driven = drive_to_destinations(network, TRIPS, seed=1)
    compare("Street counts (the paper's automaton)", count_trips(driven, "link", network))
    compare("Turn counts", count_trips(driven, "turn", network))
    compare("Turn counts of drivers with no destination", Counters.from_rows(grid_rows(SIDE, 1)))


if __name__ == "__main__":
    main()
