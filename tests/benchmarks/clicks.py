"""What variable memory gains over one step of memory, on public click files.

Each file is split at random. The counters come from one half, and the mined patterns of 2 to 3
steps are scored against that half and against the other, which the model never saw.
"""

import os
import time
from pathlib import Path

import numpy as np

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.true_routes import count_patterns

from benchmarks.click_files import halves, sessions_in

SEEDS = (1, 2, 3)
# Each σ gives some tens to some hundreds of true patterns, where the file has that many.
TUNED_ON = {
    "MSNBC": ("clicks/spmf/msnbc323.txt", 0.5),
    "Wikispeedia": ("clicks/paths/wikispeedia_finished.ngram.gz", 0.003),
    "BMS-WebView-1": ("clicks/spmf/BMS1.txt.gz", 0.002),
    "Permit receipts": ("clicks/eventlogs/receipt.csv.gz", 0.02),
    "NASA log": ("logs/nasa_jul95_common.log.gz", 0.015),
}
KEPT_APART = {
    "GOV.UK journeys": ("clicks/paths/govuk_ga_journeys.csv.gz", 0.002),
    "BMS-WebView-2": ("clicks/spmf/BMS2.txt.gz", 0.004),
    "Traffic fines": ("clicks/eventlogs/roadtraffic100traces.csv", 0.1),
    "Elastic log": ("logs/elastic_apache_combined.log.gz", 0.01),
}


def true_set(sessions, support):
    counted = count_patterns(sessions, support=support, max_length=3).to_dict()
    return {pattern for pattern in counted if len(pattern) > 1}


def f1(first, second):
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0


def mined(sessions, support, counters):
    """The patterns, and the processor time from sessions to patterns."""
    started = time.process_time()
    found = veilflow.mine_routes(
        Dataset(name="half", sequences=sessions),
        support=support,
        counters=counters,
        alpha1=1,
        alpha2=1,
        show="all",
        min_length=2,
        max_length=3,
    )
    seconds = time.process_time() - started
    return set(map(tuple, found.sequences(np.arange(len(found))).to_lists())), seconds


def measure(sessions, support, seed):
    seen, unseen = halves(sessions, seed)
    own, other = true_set(seen, support), true_set(unseen, support)
    (turn, turn_time), (auto, auto_time) = (mined(seen, support, one) for one in ("turn", "auto"))
    scores = [f1(found, truth) for truth in (own, other) for found in (turn, auto)]
    return len(own), *scores, f1(own, other), turn_time, auto_time


def main():
    folder = os.environ.get("VEILFLOW_DATA")
    if not folder:
        print("Skipped: VEILFLOW_DATA does not name the folder of public files.")
        return
    print("F1 with one step of memory → with variable memory\n")
    print("| File | Sessions | σ | True | Same half | Other half | Gain | Ceiling | CPU seconds |")
    print("|---" * 9 + "|")
    for title, files in (("Tuned on", TUNED_ON), ("Kept apart", KEPT_APART)):
        print(f"| **{title}** |" + " |" * 8)
        for name, (path, support) in files.items():
            sessions = sessions_in(Path(folder) / path)
            runs = [measure(sessions, support, seed) for seed in SEEDS]
            true, turn, auto, held_turn, held_auto, ceiling, *seconds = np.mean(runs, axis=0)
            print(
                f"| {name} | {sessions.total:,.0f} | {100 * support:g}% | {true:,.0f} "
                f"| {turn:.2f} → {auto:.2f} | {held_turn:.2f} → {held_auto:.2f} "
                f"| {held_auto - held_turn:+.2f} | {ceiling:.2f} "
                f"| {seconds[0]:.2f} → {seconds[1]:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
