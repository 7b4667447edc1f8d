"""Every flow that street counts speak of, counted or not, and the equations that tie them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.counters import OUTSIDE
from veilflow.core.routes.counts.trip_ends import gates_of
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

# Shares that add up to this much are taken as rounded parts of the whole.
_WHOLE = 0.98


@dataclass(frozen=True, eq=False, kw_only=True)
class Ledger:
    """The legs are the links, then the entries, then the exits; turns lead from leg to leg.

    Leg `i` runs from junction `source[i]` to `target[i]`. Turn `j` leads from leg `before[j]` to
    `after[j]` and takes `share[j]` of the former's traffic. `count`, `least` and `reluctant` are
    for all flows: the legs, then the turns. NaN is unknown.
    """

    network: Network
    source: Ints
    target: Ints
    before: Ints
    after: Ints
    share: Floats
    count: Floats
    least: Floats
    reluctant: Bools
    gate_sources: tuple[str, str]

    @property
    def links(self) -> int:
        return len(self.network.links)

    @property
    def legs(self) -> int:
        return len(self.source)

    @property
    def turns_back(self) -> Bools:
        """The U-turns, and the trips that would end where they start."""
        origin = self.source[self.before]
        back: Bools = (origin == self.target[self.after]) & (origin != self.target[self.before])
        return back

    @property
    def turn_is_counted(self) -> Bools:
        return ~np.isnan(self.count[self.legs :]) | ~np.isnan(self.share)

    def sides(self, values: Floats) -> tuple[Floats, Floats]:
        """For each junction, the total of the legs that arrive and of those that leave."""
        size, values = len(self.network.junctions) + 1, values[: self.legs]
        return sum_by(self.target + 1, values, size)[1:], sum_by(self.source + 1, values, size)[1:]

    def touched_by(self, legs: Bools) -> Bools:
        """The junctions that any of these legs meets."""
        touched: Bools = np.add(*self.sides(legs.astype(np.float64))) > 0
        return touched

    def equations(self, detailed: Bools) -> tuple[csr_array, Bools]:
        """Conservation as rows that must be zero, and the flows that they involve.

        At a `detailed` junction each leg balances with its turns. Any other balances as a whole,
        and its turns are left out.
        """
        leg, legs, hubs = np.arange(self.legs), self.legs, len(detailed)
        starts = np.where(detailed[self.source], hubs + leg, self.source)
        ends = np.where(detailed[self.target], hubs + legs + leg, self.target)
        involved = detailed[self.target[self.before]]
        turn = np.flatnonzero(involved)
        shared = turn[~np.isnan(self.share[turn])]
        share_rows = hubs + 2 * legs + np.arange(len(shared))
        leaves, arrives = self.source != OUTSIDE, self.target != OUTSIDE
        terms = (
            (starts[leaves], leg[leaves], -1.0),
            (ends[arrives], leg[arrives], 1.0),
            (ends[self.before[turn]], legs + turn, -1.0),
            (starts[self.after[turn]], legs + turn, 1.0),
            (share_rows, legs + shared, 1.0),
            (share_rows, self.before[shared], -self.share[shared]),
        )
        rows, columns, factors = map(
            np.concatenate, zip(*(np.broadcast_arrays(*term) for term in terms), strict=True)
        )
        shape = hubs + 2 * legs + len(shared), len(self.count)
        matrix = csr_array((factors, (rows, columns)), shape=shape)
        matrix.eliminate_zeros()
        return matrix, np.append(np.ones(legs, dtype=bool), involved)


def ledger_of(
    network: Network, counts: StreetCounts, least: StreetCounts, *, inside: Bools | None = None
) -> Ledger:
    """Lay out the counts. `least` holds lower bounds, as `added_up` gives them."""
    inside = np.zeros(len(network.junctions), dtype=bool) if inside is None else inside
    entries, exits = (
        gates_of(network, counts, least, entering=entering, inside=inside)
        for entering in (True, False)
    )
    turns, turn_count, turn_least, share = _turns(network, counts, least)
    open_in, open_out = (
        gates.link[(np.isnan(gates.count) & ~gates.reluctant)[gates.gate]]
        for gates in (entries, exits)
    )
    # No trip passes through a zone's centroid or turns round beyond the boundary, unless counted.
    kept = ~(np.isin(turns[:, 1], open_in) | np.isin(turns[:, 0], open_out))
    kept |= (turn_least > 0) | (share > 0)
    links, first_exit = len(network.links), len(network.links) + len(entries.count)
    unknown = np.full(len(entries.link) + len(exits.link), np.nan)
    return Ledger(
        network=network,
        source=np.r_[network.tail, np.full(len(entries.count), OUTSIDE), exits.junction],
        target=np.r_[network.head, entries.junction, np.full(len(exits.count), OUTSIDE)],
        before=np.r_[turns[kept, 0], links + entries.gate, exits.link],
        after=np.r_[turns[kept, 1], entries.link, first_exit + exits.gate],
        share=np.r_[share[kept], unknown],
        count=np.r_[counts.volume, entries.count, exits.count, turn_count[kept], unknown],
        least=np.r_[
            least.volume, entries.least, exits.least, turn_least[kept], np.zeros(len(unknown))
        ],
        reluctant=np.r_[
            np.zeros(links, dtype=bool),
            entries.reluctant,
            exits.reluctant,
            np.zeros(kept.sum() + len(unknown), dtype=bool),
        ],
        gate_sources=(entries.source, exits.source),
    )


def _turns(
    network: Network, counts: StreetCounts, least: StreetCounts
) -> tuple[Ints, Floats, Floats, Floats]:
    """The allowed turns and the counted ones, each with its count, lower bound and share."""
    links = len(network.links)
    listed = np.empty((0, 2), dtype=np.int64) if counts.turns is None else counts.turns
    adjacent, key = network.meet(listed), np.array([links, 1])
    keys = np.union1d(network.allowed_turns @ key, listed[adjacent] @ key)
    place = np.searchsorted(keys, listed[adjacent] @ key)

    def spread(values: Floats | None, blank: float) -> Floats:
        everywhere = np.full(len(keys), blank, dtype=np.float64)
        if values is not None:
            everywhere[place] = values[adjacent]
        return everywhere

    turns, share = np.column_stack(np.divmod(keys, links)), spread(counts.turn_share, np.nan)
    total = sum_by(turns[:, 0], np.nan_to_num(share), links)[turns[:, 0]]
    whole = total >= _WHOLE
    share[whole] = np.nan_to_num(share[whole]) / total[whole]
    return turns, spread(counts.turn_volume, np.nan), spread(least.turn_volume, 0), share
