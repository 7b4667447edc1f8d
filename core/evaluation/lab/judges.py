"""Hold what a method reports against the true sessions: itemsets or routes, each with its like."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.analysis.counts import automaton_of
from veilflow.core.analysis.questions import counters_for
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.arrays import Floats, Ints
from veilflow.core.dataset import Dataset
from veilflow.core.errors import LimitError
from veilflow.core.evaluation.accuracy import (
    FOUND,
    INVENTED,
    MISSED,
    Accuracy,
    Statuses,
    side_by_side,
)
from veilflow.core.evaluation.route_supports import unpadded
from veilflow.core.evaluation.routes import score_counters, true_supports_of
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.containing import contained_sets
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release
from veilflow.core.sequences import Sequences

MOST_ITEMSETS = 200_000
# Where no exact formula is quick, a model's itemsets are counted in this many of its steps.
SAMPLED_STEPS = 1_500_000


@dataclass(frozen=True, eq=False)
class Verdict:
    """The patterns that are frequent in truth or by a method. An unknown estimate is NaN."""

    patterns: Sequences
    true_support: Floats
    estimate: Floats
    status: Statuses

    def take(self, rows: Ints) -> "Verdict":
        patterns = self.patterns.take(rows)
        return Verdict(patterns, self.true_support[rows], self.estimate[rows], self.status[rows])

    def accuracy(self, length: int | None = None) -> Accuracy:
        """The support error is the mean over the patterns reported, and NaN if there are none."""
        wanted = self.patterns.lengths == length if length else slice(None)
        status = self.status[wanted]
        errors = np.abs(self.estimate - self.true_support)[wanted][status != MISSED]
        found, missed, invented = (int((status == one).sum()) for one in (FOUND, MISSED, INVENTED))
        error = float(errors.mean()) if len(errors) else math.nan
        return Accuracy.of(found, missed, invented, support_error=error)

    def worst(self, most: int) -> "Verdict":
        """The most frequent of the missed patterns, then the most overstated of the invented."""
        gravity = {MISSED: self.true_support, INVENTED: self.estimate - self.true_support}
        rows = []
        for status, size in gravity.items():
            own = np.flatnonzero(self.status == status)
            rows.append(own[np.argsort(-size[own], kind="stable")[:most]])
        return self.take(np.concatenate(rows))


@dataclass(frozen=True, eq=False)
class RouteJudge:
    data: Dataset
    support: float
    longest: int

    def of_counters(self, counted: Dataset, level: str) -> Verdict:
        lengths = 1, self.longest
        score = score_counters(counted, self.data, lengths, support=self.support, counters=level)
        return Verdict(score.patterns, score.true_support, score.estimated_support, score.status)

    def of_truth(self) -> Verdict:
        truth = true_supports_of(self.data, self.longest)
        rows, supports = truth.frequent(self.support)
        patterns = unpadded(rows, truth.trips.names)
        return Verdict(patterns, supports, supports, np.full(len(rows), FOUND))

    def possible(self, names: int, length: int) -> int:
        return int(names**length)


@dataclass(frozen=True, eq=False)
class ItemsetJudge:
    data: Dataset
    support: float
    longest: int

    @cached_property
    def baskets(self) -> Baskets:
        return baskets_of(self.data)

    def mine(self, release: Release) -> Itemsets:
        limits = {"max_length": self.longest, "limit": MOST_ITEMSETS}
        found = mine_itemsets(release, support=self.support, **limits)
        if not found.complete:
            raise LimitError(
                f"A comparison takes {MOST_ITEMSETS:,} itemsets, and these settings give more, or "
                "too many candidates. Raise the minimum support, or lower the maximum length."
            )
        return found

    def of_itemsets(self, found: Itemsets) -> Verdict:
        return self._verdict(found.names, found.members, found.support)

    def of_counters(self, counted: Dataset, level: str) -> Verdict:
        level = counters_for(counted, (), {"support": self.support}, model="auto", counters=level)
        automaton = automaton_of(counted, counters=level)
        levels = contained_sets(automaton, self.support, self.longest)
        if levels is None:
            return self.of_itemsets(self.mine(Release.clear(_sampled_baskets(automaton))))
        members = np.concatenate([self._widened(sets) for sets, _ in levels])
        return self._verdict(automaton.symbols, members, np.concatenate([p for _, p in levels]))

    def of_truth(self) -> Verdict:
        return self.of_itemsets(self._truth)

    def possible(self, names: int, length: int) -> int:
        return math.comb(names, length)

    @cached_property
    def _truth(self) -> Itemsets:
        return self.mine(Release.clear(self.baskets))

    def _widened(self, members: Ints) -> Ints:
        rows = np.full((len(members), self.longest), -1)
        rows[:, : members.shape[1]] = members
        return rows

    def _verdict(self, names: tuple[str, ...], members: Ints, supports: Floats) -> Verdict:
        baskets, truth = self.baskets, self._truth
        # A model of a map may use streets that no trip took. They are numbered after the others.
        index = dict(baskets.index)
        used = np.unique(members[members >= 0]).tolist()
        own = np.full(len(names) + 1, _LAST)
        own[used] = [index.setdefault(names[item], len(index)) for item in used]
        listed = np.sort(own[self._widened(members)], axis=1)
        listed[listed == _LAST] = -1
        rows, true_support, estimate, status = side_by_side(
            self._widened(truth.members), truth.support, listed, supports
        )
        invented = status == INVENTED
        true_support[invented] = 0
        countable, lengths = invented & (rows.max(axis=1) < len(baskets.names)), (rows >= 0).sum(1)
        for length in np.unique(lengths[countable]).tolist():
            these = countable & (lengths == length)
            true_support[these] = baskets.count(rows[these, :length]) / baskets.rows
        return Verdict(unpadded(rows, tuple(index)), true_support, estimate, status)


Judge = RouteJudge | ItemsetJudge
_LAST = np.iinfo(np.int64).max


def _sampled_baskets(automaton: Automaton) -> Baskets:
    trips = math.ceil(SAMPLED_STEPS / max(automaton.mean_length, 1))
    return Baskets.from_sequences(sample_trips(automaton, trips, seed=0))


def guessed(judge: Judge, truth: Verdict) -> list[Accuracy]:
    """The score of knowing only the names: overall, then for each length.

    The guess lists every pattern up to the length that suits it best.
    """
    assert judge.data.sequences is not None
    names, lengths = len(judge.data.sequences.names), range(1, judge.longest + 1)
    true = np.bincount(truth.patterns.lengths, minlength=judge.longest + 1).tolist()

    def listing(listed: range, total: int) -> Accuracy:
        found = sum(true[length] for length in listed)
        invented = sum(judge.possible(names, length) for length in listed) - found
        return Accuracy.of(found, total - found, invented, support_error=math.nan)

    overall = (listing(range(1, length + 1), sum(true)) for length in lengths)
    each = (listing(range(length, length + 1), true[length]) for length in lengths)
    return [max(overall, key=lambda score: score.f1), *each]
