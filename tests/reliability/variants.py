"""Read each sample saved in each way: `PYTHONPATH=tests python -m reliability.variants`."""

import re
import sys
from collections import Counter

from veilflow.core.errors import VeilflowError

from reliability.rewrites import REWRITES
from reliability.samples import SAMPLES, opened, plain

SAME, NAMED = "the same result", "refused, with the cause"

# Patterns of a sample and a rewrite that cannot be read with certainty, and of the message.
REFUSALS = [
    (".*", "row of units", r"line 2: .*“\(unit\)”"),
    (".*one-hot", "row of units|column of remarks", "its columns .* have no known roles"),
    ("tntp flow", "bars|columns reversed", "line 2: a link needs two node numbers"),
    ("tntp flow", "row numbers", "most of its links are not in the network"),
    ("tntp flow", "header repeated.*|note below|Grand Total row", "not a node number"),
    # A blank is a value in a release, so each of these could be a loss of cells.
    (".*release", "blank lines between|empty last column", "line 2: Expected . distinct item"),
    ("release", "no last line end", "cut short"),
    ("log as a table", "dates as .*%y.*|no-break spaces", "line 2: the time cannot be read"),
    ("key", "code fence", "line 1: This is not a key file"),
]
# These change the names or the order of the items, and so the data.
OTHER_DATA = [
    (".*one-hot", "headings .*|columns reversed"),
    ("release|key", "accents apart"),
    # A log's URLs are bytes, so this é is the page /caf%E9.
    ("log as a table", "Windows-1252"),
]


def outcomes(name):
    """Each rewrite that changes the sample, with SAME, NAMED, or what went wrong."""
    sample, clean = SAMPLES[name], plain(opened(name))
    for change, rewrite in REWRITES.items():
        if (content := rewrite(sample)) in (None, sample.text.encode()):
            continue
        if any(re.fullmatch(a, name) and re.fullmatch(b, change) for a, b in OTHER_DATA):
            continue
        causes = [
            cause
            for samples, changes, cause in REFUSALS
            if re.fullmatch(samples, name) and re.fullmatch(changes, change)
        ]
        try:
            found = plain(opened(name, content))
        except VeilflowError as error:
            is_named = any(re.search(cause, str(error)) for cause in causes)
            yield change, NAMED if is_named else f"refused: {error}"
        else:
            yield change, SAME if found == clean else f"misread: {_difference(clean, found)}"


def _difference(clean, found):
    if isinstance(clean, dict) and isinstance(found, dict):
        key = next(key for key in clean if clean[key] != found[key])
        return f"{key} {_difference(clean[key], found[key])}"
    return str(found)


def main():
    tally = Counter({SAME: 0, NAMED: 0, "refused": 0, "misread": 0})
    for name in SAMPLES:
        for change, outcome in outcomes(name):
            tally[outcome.partition(":")[0]] += 1
            if outcome not in (SAME, NAMED):
                print(f"{name} | {change} | {outcome[:150]}")
    print(f"{tally.total():,} variants of {len(SAMPLES)} samples, saved in {len(REWRITES)} ways")
    for outcome, count in tally.items():
        print(f"{count:7,} {outcome}")
    return tally["refused"] + tally["misread"]


if __name__ == "__main__":
    sys.exit(main() > 0)
