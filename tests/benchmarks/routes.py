"""ACSM, from counters to result, against miners of trips sampled from the same automaton."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import effspm
import numpy as np
from scipy.stats import binom

from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.mining import mine
from veilflow.core.routes.models import build_automaton
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.routes.support import frequent_follows

from benchmarks import route_inputs as inputs
from benchmarks import spmf
from benchmarks.harness import Cost, Row, measure

PATTERNS = 10_000
# The ratio to reach at each number of trips.
ROADS, SITES = {20_000: 100, 200_000: 1_000}, {20_000: 2, 200_000: 20}
SITE_SUPPORTS = (0.02, 0.002)
# A peer this many times slower than the best is not run on the larger sample.
FAR_BEHIND = 1.25
# SPMF is stopped once it has taken this many seconds more than twice the best time.
JAVA_START = 2
# How far the number of a sample's patterns may be from the automaton's.
LIKE = 0.15
# A sample that is less likely than this disagrees with the automaton.
UNLIKELY = 1e-9


def acsm(counters, support, limit=1_000_000):
    automaton = build_automaton(replace(counters), "paper")
    return mine(automaton, support=support, alpha1=1, alpha2=1, show="all", limit=limit)


def run_effspm(miner, trips, support, _):
    """It starts a new itemset at each negative id, and gives neither single items nor counts."""
    given = [[-step - 1 for step in trip] for trip in trips]
    found, cost = measure(lambda: miner(given, minsup=support), budget=0.3, most=3)
    return {tuple(-item - 1 for item in pattern): None for pattern in found["patterns"]}, cost


def run_spmf(algorithm, trips, support, patience):
    counts, seconds, megabytes = spmf.run(algorithm, trips, support, patience=patience)
    return counts, Cost(seconds, megabytes)


PEERS = {
    "effspm HTMiner": partial(run_effspm, effspm.HTMiner),
    "effspm BTMiner": partial(run_effspm, effspm.BTMiner),
    "effspm PrefixProjection": partial(run_effspm, effspm.PrefixProjection),
    "SPMF PrefixSpan": partial(run_spmf, "PrefixSpan"),
    "SPMF SPAM": partial(run_spmf, "SPAM"),
}
# It gets some patterns' items wrong, so only their number can be checked.
MISLABELS = "effspm HTMiner"


def like_sample(found, size):
    """Trips whose own counters give about as many patterns. On a long corridor, a sample in which
    it is only slightly busier has millions more, which would be unfair to the peers."""
    support, trials = found.settings["support"], []
    for seed in range(1, 100):
        sample = sample_trips(found.automaton, size, seed=seed)
        own = acsm(count_trips(sample, "turn"), support, limit=2 * len(found))
        trials.append((abs(len(own) / len(found) - 1), seed))
        if min(trials)[0] < LIKE:
            return sample
    return sample_trips(found.automaton, size, seed=min(trials)[1])


def checker(found, size):
    """A check that a peer agrees with `found`, as far as a sample of this size can."""
    support = found.settings["support"]
    least, shares = np.ceil(support * size), support * np.linspace(0, 3, 3001)
    rare = shares[binom.sf(least - 2, size, shares) < UNLIKELY].max()
    sure = shares[binom.cdf(least, size, shares) < UNLIKELY].min()
    patterns = map(tuple, as_lists(found.sequences(np.arange(len(found)))))
    ours = dict(zip(patterns, found.support.tolist(), strict=True))
    needed = {steps for steps, share in ours.items() if len(steps) > 1 and share >= sure}
    follows = frequent_follows(found.automaton, rare)
    number = {symbol: place for place, symbol in enumerate(follows.slots.symbols.tolist())}

    @cache
    def share_of(steps):
        if steps in ours:
            return ours[steps]
        share = follows.windows(np.array([number[step] for step in steps]))[0, -1]
        assert rare <= share < support, steps
        return share

    def check(peer, listed):
        assert len(needed) <= len(listed), peer
        if peer != MISLABELS:
            assert needed <= listed.keys(), peer
            chance, count = list(map(share_of, listed)), np.array(list(listed.values()))
            if all(count):
                tails = binom.cdf(count, size, chance), binom.sf(count - 1, size, chance)
                assert np.min(tails, initial=1) > UNLIKELY, peer

    return check


def as_lists(sequences):
    steps = sequences.symbols.tolist()
    return [steps[start:end] for start, end in pairwise(sequences.offsets.tolist())]


def compare(work, name, counters, support, targets):
    peers = list(PEERS)
    for size, least_ratio in targets.items():
        found, ours = measure(lambda: acsm(counters, support), budget=0.3)
        trips = list(filter(None, as_lists(like_sample(found, size))))
        check, costs, listings = checker(found, size), {}, {}
        for peer in peers:
            patience = min((JAVA_START + 2 * cost.seconds for cost in costs.values()), default=0)
            with suppress(TimeoutError):
                listed, costs[peer] = PEERS[peer](trips, support * size / len(trips), patience)
                check(peer, listed)
                listings[peer] = len(listed)
        best = min(costs, key=lambda peer: costs[peer].seconds)
        peers = [peer for peer in costs if costs[peer].seconds < FAR_BEHIND * costs[best].seconds]
        yield Row(
            work=work,
            case=f"{name}, σ = {100 * support:.2g}%, {len(found):,} patterns, {size:,} trips",
            ours=ours,
            peer=f"{best} ({listings[best]:,} patterns)",
            theirs=costs[best],
            least_ratio=least_ratio,
        )


def support_for_patterns(counters):
    support = 0.5
    while len(found := acsm(counters, support)) < PATTERNS:
        support /= 1.2
    return float(found.support[PATTERNS - 1])


def road_rows():
    for name, counters in inputs.roads():
        yield from compare("ACSM on roads", name, counters, support_for_patterns(counters), ROADS)


def site_rows():
    for name, counters in inputs.sites():
        for support in SITE_SUPPORTS:
            yield from compare("ACSM on web graphs", name, counters, support, SITES)


def rows():
    yield from road_rows()
    yield from site_rows()
