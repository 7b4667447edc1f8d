"""ACSM, from counters to result, against miners of trips sampled from the same automaton."""

import signal
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from multiprocessing import Pipe, get_context

import effspm
import numpy as np
from scipy.stats import binom

from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.mining import mine
from veilflow.core.routes.models import build_automaton
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.routes.support import frequent_follows, pattern_support

from benchmarks import route_inputs as inputs
from benchmarks import spmf
from benchmarks.harness import Cost, Row, measure

PATTERNS = 10_000
# The ratio to reach at each number of trips.
ROADS, SITES = {20_000: 100, 200_000: 1_000}, {20_000: 2, 200_000: 20}
SITE_SUPPORTS = (0.02, 0.002)
# A peer this many times slower than the best is not run on the larger sample.
FAR_BEHIND = 1.1
# A peer is stopped at this many times the best time so far, and a fraction of a second to start.
PATIENCE, START, JAVA_START = 1.5, 0.3, 0.7
# A sample on which the first peer takes longer than this for each trip is passed over.
SECONDS_A_TRIP = 2e-4
# How far the number of a sample's patterns may be from the automaton's.
LIKE, SAMPLES = 0.15, 8
# A sample that is less likely than this disagrees with the automaton.
UNLIKELY = 1e-9


def acsm(counters, support, limit=1_000_000):
    automaton = build_automaton(replace(counters), "paper")
    return mine(automaton, support=support, alpha1=1, alpha2=1, show="all", limit=limit)


def run_effspm(miner, trips, support, patience):
    """It starts a new itemset at each negative id, and gives neither single items nor counts.

    It runs in a child, which is stopped after `patience` seconds of CPU time.
    """
    given = [[-step - 1 for step in trip] for trip in trips]
    answer, sender = Pipe(duplex=False)

    def run():
        signal.setitimer(signal.ITIMER_PROF, patience)
        sender.send(measure(lambda: miner(given, minsup=support)["patterns"], budget=0.15, most=3))

    child = get_context("fork").Process(target=run)
    child.start()
    sender.close()
    try:
        found, cost = answer.recv()
    except EOFError:
        child.join()
        assert child.exitcode == -signal.SIGPROF, child.exitcode
        raise TimeoutError from None
    child.join()
    return {tuple(-item - 1 for item in pattern): None for pattern in found}, cost


def run_spmf(algorithm, trips, support, patience):
    counts, seconds, megabytes = spmf.run(algorithm, trips, support, patience=JAVA_START + patience)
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


def like_samples(found, size):
    """Samples, first those whose own counters give about as many patterns. On a long corridor, one
    in which it is only slightly busier has millions more, which would be unfair to the peers."""
    support, unlike = found.settings["support"], []
    for seed in range(1, SAMPLES + 1):
        sample = sample_trips(found.automaton, size, seed=seed)
        own = acsm(count_trips(sample, "turn"), support, limit=2 * len(found))
        if (gap := abs(len(own) / len(found) - 1)) < LIKE:
            yield sample
        else:
            unlike.append((gap, seed))
    yield from (sample_trips(found.automaton, size, seed=seed) for _, seed in sorted(unlike))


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


def race(peers, trips, support, patience):
    """What each peer that keeps up finds, and its cost. Nothing if the first runs out of time."""
    results = {}
    for peer in peers:
        try:
            results[peer] = PEERS[peer](trips, support, patience)
            patience = min(patience, START + PATIENCE * results[peer][1].seconds)
        except TimeoutError:
            if not results:
                break
    return results


def compare(work, name, counters, support, targets):
    peers, a_trip = list(PEERS), SECONDS_A_TRIP
    for size, least_ratio in targets.items():
        found, ours = measure(lambda: acsm(counters, support), budget=0.3)
        for sample in like_samples(found, size):
            trips = list(filter(None, as_lists(sample)))
            if results := race(peers, trips, support * size / len(trips), a_trip * size):
                break
        check = checker(found, size)
        for peer, (listed, _) in results.items():
            check(peer, listed)
        best, *others = sorted(results, key=lambda peer: results[peer][1].seconds)
        listed, theirs = results[best]
        close = [peer for peer in others if results[peer][1].seconds < FAR_BEHIND * theirs.seconds]
        peers, a_trip = [best, *close], 3 * theirs.seconds / size
        yield Row(
            work=work,
            case=f"{name}, σ = {100 * support:.2g}%, {len(found):,} patterns, {size:,} trips",
            ours=ours,
            peer=f"{best} ({len(listed):,} patterns)",
            theirs=theirs,
            least_ratio=least_ratio,
        )


def support_for_patterns(counters):
    support = 0.5
    while len(found := acsm(counters, support)) < PATTERNS:
        support /= 1.2
    return float(found.support[PATTERNS - 1])


def road_rows():
    for name, counters in inputs.roads():
        # The larger sample takes the peers long, so each town has it for turn counts only.
        targets = ROADS if counters.emits_targets else {20_000: ROADS[20_000]}
        yield from compare("ACSM on roads", name, counters, support_for_patterns(counters), targets)


def site_rows():
    for name, counters in inputs.sites():
        for support in SITE_SUPPORTS:
            yield from compare("ACSM on web graphs", name, counters, support, SITES)


def large_rows():
    for name, counters in inputs.large():
        found, cost = measure(partial(routes_at_one_percent, counters), budget=0)
        # A solve for a few symbols takes another way than the table of all frequent ones.
        start = found.records()[0]["pattern"][:8]
        held = found.tree.support[found.nodes[0] - found.lengths[0] + len(start)]
        assert np.isclose(pattern_support(found.automaton, start), held, rtol=1e-8, atol=0)
        case = f"{name}, {len(found):,} routes"
        yield Row(work="ACSM at σ = 1%", case=case, ours=cost, most_seconds=5, most_megabytes=1000)


def routes_at_one_percent(counters):
    return mine(build_automaton(counters, "local"), support=0.01)


def rows():
    yield from road_rows()
    yield from site_rows()
    yield from large_rows()
