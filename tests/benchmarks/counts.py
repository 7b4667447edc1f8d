"""How well missing and noisy counts are repaired, against simulated trips on Helsinki's streets."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from veilflow.core.analysis.counts import automaton_of, survey_of
from veilflow.core.examples.helsinki import helsinki_streets
from veilflow.core.routes.counts import from_streets
from veilflow.core.routes.counts.survey import Status
from veilflow.core.routes.mining import mine
from veilflow.core.routes.simulation import drive_to_destinations
from veilflow.core.routes.street_counts import StreetCounts

from oracles.counts import count_streets, dataset

SEEDS = range(5)


def pairs(data):
    automaton = automaton_of(data, model="local")
    found = mine(automaton, support=0.02, alpha1=1, alpha2=1, show="all", max_length=2)
    return {tuple(row["pattern"]) for row in found.records() if len(row["pattern"]) == 2}


def error(volume, truth):
    return np.abs(volume - truth).sum() / truth.sum()


def missing(network, truth, share, seed):
    gone = np.random.default_rng(seed).random(len(truth.volume)) < share
    data = dataset(network, replace(truth, volume=np.where(gone, np.nan, truth.volume)))
    with patch.multiple(from_streets, LEAST_KNOWN_TRAFFIC=0, LEAST_KNOWN_LINKS=0):
        survey = survey_of(data)
    found, wanted = pairs(data), pairs(dataset(network, truth))
    return (
        survey.coverage[Status.ESTIMATED] / len(gone),
        survey.known_traffic,
        error(survey.volume, truth.volume),
        2 * len(found & wanted) / (len(found) + len(wanted)),
        survey_of(replace(data)).obstacle is not None,
    )


def miscounted(network, truth, factors):
    data = dataset(network, replace(truth, volume=truth.volume * factors))
    errors = []
    for balance in ("none", "least-squares"):
        automaton = automaton_of(data, model="local", balance=balance)
        errors.append(error(survey_of(data, balance=balance).volume, truth.volume))
        errors.append(error(automaton.expected * automaton.trips, truth.volume))
    return errors


def row(label, results):
    print(f"| {label} | " + " | ".join(f"{value:.1%}" for value in np.mean(results, axis=0)) + " |")


def main():
    network = helsinki_streets()
    counts = count_streets(network, drive_to_destinations(network, 20_000, seed=1))
    known_ends = StreetCounts(volume=counts.volume, entries=counts.entries, exits=counts.exits)
    for label, truth in (("trips file", known_ends), ("none", StreetCounts(volume=counts.volume))):
        print(f"\nTrip ends: {label}")
        print("| Missing | Estimated links | Known traffic | Volume error | F1 | Refused |")
        for share in (0, 0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9):
            row(f"{share:.0%}", [missing(network, truth, share, seed) for seed in SEEDS])

    links = len(network.links)
    print("\n| Fault | Counts | Their model | Balanced | Its model |")
    for label, draw in {
        "10% noise": lambda random: random.normal(1, 0.1, links).clip(0),
        "Every link 10% low": lambda _: np.full(links, 0.9),
        "A fifth of the links 30% low": lambda random: 1 - 0.3 * (random.random(links) < 0.2),
        "2% of the counters read 0": lambda random: random.random(links) > 0.02,
    }.items():
        factors = [draw(np.random.default_rng(seed)) for seed in SEEDS]
        row(label, [miscounted(network, known_ends, some) for some in factors])


if __name__ == "__main__":
    main()
