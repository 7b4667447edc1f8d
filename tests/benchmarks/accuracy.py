"""How many of the true routes each model finds from the same counts. See docs/accuracy.md.

Name towns, or `tuning`, to measure those in place of the reporting set.
"""

import sys
import time

import numpy as np

from veilflow.core.analysis.counts import automaton_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError
from veilflow.core.evaluation.true_routes import count_patterns
from veilflow.core.routes.mining import mine

from benchmarks import accuracy_sumo as sumo
from benchmarks.accuracy_counts import CONDITIONS, LEVELS, evidence
from benchmarks.accuracy_towns import CACHE, REPORTING, TUNING, cached, town

SUPPORT = 0.02
SAMPLER_MODES = {"default": (), "optimised": ("--optimize", "full")}


def spelled(patterns):
    return {tuple(pattern) for pattern in patterns.to_lists() if len(pattern) > 1}


def counted_in(trips):
    return spelled(count_patterns(trips, support=SUPPORT, max_length=3).patterns)


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))


def route_sampler(name, level, condition):
    """The patterns and time of each mode. The time includes that of routing the candidates."""
    folder, place = CACHE / name, town(name)
    pool, routing = cached(folder / "pool.pickle", lambda: sumo.candidates(folder, place))
    counts = evidence(place.network, place.trips, level, condition)
    for mode, options in SAMPLER_MODES.items():
        trips, seconds = cached(
            folder / f"sampler-{level}-{condition}-{mode}.pickle",
            lambda options=options: sumo.route_sampler(
                folder, pool, place.network, counts, *options
            ),
        )
        yield counted_in(trips), routing + seconds


def mined_from(automaton):
    found = mine(automaton, support=SUPPORT, alpha1=1, alpha2=1, show="all", max_length=3)
    return spelled(found.sequences(np.arange(len(found))))


def measure(name, level, condition):
    """F1 and processor time for the paper's model, routeSampler's better mode, and ours."""
    place = town(name)
    true, counts = counted_in(place.trips), evidence(place.network, place.trips, level, condition)

    def fitted(model):
        data = Dataset(name="counts", network=place.network, periods=(counts,))
        started = time.process_time()
        try:
            automaton = automaton_of(data, model=model)
        except InputError:
            return np.nan, np.nan
        seconds = time.process_time() - started
        return f1(mined_from(automaton), true), seconds

    sampled = max(
        (f1(found, true), seconds) for found, seconds in route_sampler(name, level, condition)
    )
    return *fitted("paper"), *sampled, *fitted("auto")


def row(label, cells):
    pairs = np.reshape(cells, (-1, 2))
    texts = (
        "refused" if np.isnan(score) else f"{score:.3f} ({time:.2f} s)" for score, time in pairs
    )
    print(f"| {label:<20} | {' | '.join(f'{text:<15}' for text in texts)} |", flush=True)


def main(names=()):
    names = list(TUNING) if list(names) == ["tuning"] else list(names or REPORTING)
    models = [
        f"{level}s: {model}" for level in LEVELS for model in ("paper", "routeSampler", "ours")
    ]
    for condition, title in CONDITIONS.items():
        print(f"\n{title}\n\n| Town | {' | '.join(models)} |\n{'|---' * (len(models) + 1)}|")
        table = []
        for name in names:
            table.append([cell for level in LEVELS for cell in measure(name, level, condition)])
            row(name, table[-1])
        row("mean", np.ma.masked_invalid(table).mean(axis=0).filled(np.nan))


if __name__ == "__main__":
    main(sys.argv[1:])
