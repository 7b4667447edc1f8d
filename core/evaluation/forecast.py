"""What mining a release would find, worked out from the true table without drawing any noise.

Each estimate is taken as normal, with its exact mean and variance, and independent of the others.
An itemset is listed if it and all its subsets reach the support and stand out from 0.
"""

from dataclasses import dataclass, field

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.evaluation.length_groups import LengthGroups
from veilflow.core.results import Z_95
from veilflow.core.rules.cutting import chance_kept
from veilflow.core.rules.estimator import FALSE_DISCOVERY_RATE
from veilflow.core.rules.mechanism import Mechanism

# Itemsets below this part of the support are so seldom listed that their extensions are ignored.
_FOLLOWED = 0.5
# Where no itemset of a length is frequent, errors are given for this many of the commonest.
_STAND_INS = 10


@dataclass(frozen=True, kw_only=True)
class Error:
    """On the supports of frequent itemsets of one length, as root mean squares.

    `bias` is what cutting takes away, and `lost` the same as a share of those supports.
    """

    standard_error: float
    bias: float
    lost: float

    @property
    def margin(self) -> float:
        return self.bias + Z_95 * self.standard_error


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """What to expect of one release. `pairs` is None where there is no pair to measure.

    With nothing to find, `f1` is 0, so that listing nothing meets no target.
    """

    precision: float
    recall: float
    f1: float
    items: Error
    pairs: Error | None

    @property
    def error(self) -> Error:
        return self.pairs or self.items

    @property
    def margin(self) -> float:
        return self.error.margin

    def meets(self, f1: float | None, margin: float | None) -> bool:
        # Under noise an F1 of 1 is only ever approached.
        return self.f1 >= min(f1 or 0, 0.9995) and self.margin <= (margin or np.inf)


@dataclass(frozen=True, eq=False)
class _Level:
    """Candidates of one length. `counts[i, g]` rows of group `g` hold candidate `i`."""

    subsets: Ints
    counts: Floats
    frequent: Bools
    released: Bools
    judged: Ints


@dataclass(frozen=True, eq=False)
class _Moments:
    """After cutting: subset `sums` as the estimator takes them, and what cutting costs."""

    sums: Floats
    variance: Floats
    bias: float
    lost: float


@dataclass(frozen=True, eq=False)
class Forecaster:
    """The true counts of every itemset that a search could meet, by the length of the row."""

    rows: int
    support: float
    longest_row: int
    lengths: Floats
    levels: list[_Level]
    _moments: dict[int | None, list[_Moments]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, groups: LengthGroups, *, support: float, max_length: int) -> "Forecaster":
        """Frequent itemsets with items that are not among the groups' `columns` are missed."""
        levels = []
        for members, subsets, counts in groups.candidates(_FOLLOWED * support, max_length):
            shares = counts.sum(axis=1) / groups.rows
            frequent = shares >= support
            judged = np.flatnonzero(frequent) if frequent.any() else shares.argsort()[-_STAND_INS:]
            released = np.logical_and.reduce(np.isin(members.T, groups.columns))
            levels.append(_Level(subsets, counts, frequent, released, judged))
        return cls(groups.rows, support, groups.longest_row, groups.lengths, levels)

    @property
    def frequent(self) -> int:
        """How many itemsets there are to find."""
        return sum(int(level.frequent.sum()) for level in self.levels)

    def forecast(
        self, mechanism: Mechanism, longest: int | None = None, *, rows: int | None = None
    ) -> Forecast:
        """With `rows`, for that many sessions like these. Fewer are a random sample of these."""
        if not mechanism.keep:
            unknown = Error(standard_error=np.inf, bias=0.0, lost=0.0)
            return Forecast(precision=1.0, recall=0.0, f1=0.0, items=unknown, pairs=None)
        growth = 1.0 if rows is None else rows / self.rows
        absent, present = mechanism.variance(truth=0), mechanism.variance(truth=1)
        log_chances = np.zeros((1, 1))
        found, listed, errors = 0.0, 0.0, []
        for size, (level, cut) in enumerate(zip(self.levels, self._cut(longest), strict=True), 1):
            held = np.arange(size + 1)
            squares = cut.sums @ (absent ** (size - held) * (1 + present - absent) ** held)
            mean = cut.sums[:, -1]
            noise = np.maximum(squares - mean, 1e-12) / growth
            sampling = mean * np.maximum(1 - mean / self.rows, 0) * max(1 / growth - 1, 0)
            spread = np.sqrt(noise + cut.variance / growth + sampling)
            log_chances = _over_subsets(log_chances, level.subsets)
            tested = np.exp(log_chances.sum(axis=1)) * level.released
            passing = _passing(mean, spread, np.sqrt(noise), tested, self.support * self.rows)
            log_chances[:, -1] = np.log(np.maximum(passing, 1e-100))
            listed += float(tested @ passing)
            found += float((tested * passing) @ level.frequent)
            error = _root_mean_square(spread[level.judged]) / self.rows
            errors.append(Error(standard_error=error, bias=cut.bias, lost=cut.lost))
        true = self.frequent
        return Forecast(
            precision=found / listed if listed > 1e-9 else 1.0,
            recall=found / true if true else 1.0,
            f1=2 * found / (listed + true) if true else 0.0,
            items=errors[0],
            pairs=errors[1] if len(errors) > 1 else None,
        )

    def _cut(self, longest: int | None) -> list[_Moments]:
        if longest not in self._moments:
            moments, sums = [], np.array([[float(self.rows)]])
            for size, level in enumerate(self.levels, 1):
                kept = np.ones_like(self.lengths)
                if longest is not None:
                    kept = chance_kept(self.lengths, longest, size=size)
                sums = _over_subsets(sums, level.subsets)
                sums[:, -1] = level.counts @ kept
                judged = level.counts[level.judged] / self.rows
                bias = _root_mean_square(judged @ (1 - kept))
                lost = bias and bias / _root_mean_square(judged.sum(axis=1))
                moments.append(_Moments(sums, level.counts @ (kept * (1 - kept)), bias, lost))
            self._moments[longest] = moments
        return self._moments[longest]


def _over_subsets(shorter: Floats, subsets: Ints) -> Floats:
    """Column `j` adds up a value over the subsets of `j` members. The last is left 0, to fill."""
    length = subsets.shape[1]
    sums = np.zeros((len(subsets), length + 1))
    sums[:, :-1] = sum(shorter.take(each, axis=0) for each in subsets.T) / np.arange(length, 0, -1)
    return sums


def _passing(
    mean: Floats, spread: Floats, noise: Floats, tested: Floats, threshold: float
) -> Floats:
    """The chance to reach the threshold and the z-score where Benjamini–Hochberg would settle."""
    from scipy.special import ndtr, ndtri

    live = np.flatnonzero(tested > 1e-4)
    ahead, step, chances = mean[live] / spread[live], noise[live] / spread[live], tested[live]
    passing = tests = chances.sum()
    for _ in range(6):
        cutoff = -ndtri(FALSE_DISCOVERY_RATE * (passing + 1) / (tests + 1))
        before, passing = passing, chances @ ndtr(ahead - cutoff * step)
        if before - passing < 0.05 * (passing + 1):
            break
    chance: Floats = ndtr((mean - np.maximum(threshold, cutoff * noise)) / spread)
    return chance


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
