"""The public click files as sessions, and their split into two halves."""

import csv
import gzip
from collections import defaultdict
from dataclasses import replace
from datetime import datetime

import numpy as np

import veilflow
from veilflow.core.sequences import Sequences


def _rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sessions_in(path):
    if path.parent.name == "eventlogs":
        cases = defaultdict(list)
        events = sorted(_rows(path), key=lambda row: datetime.fromisoformat(row["time:timestamp"]))
        for event in events:
            cases[event["case:concept:name"]].append(event["concept:name"])
        return Sequences.from_lists(cases.values())
    if path.name.startswith("govuk"):
        rows = _rows(path)
        weights = np.array([float(row["Occurrences"]) for row in rows])
        return Sequences.from_lists([row["PageSequence"].split(">>") for row in rows], weights)
    return veilflow.read(path).sequences


def halves(sessions, seed):
    """Each session falls to one side by the toss of a coin, also within a weighted row."""
    whole = np.ones(len(sessions)) if sessions.weights is None else sessions.weights
    heads = np.random.default_rng(seed).binomial(whole.astype(int), 0.5).astype(float)
    return [
        replace(sessions, weights=side).take(np.flatnonzero(side))
        for side in (heads, whole - heads)
    ]
