"""Counters for sessions that remember more of the way only where enough sessions show it matters.

A page's visits are split by how far into the session they come, then by the session's first page,
then by the page before and the one before that. Each part is a context, and the most telling ones
become states of their own.
"""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.ordering import numbered
from veilflow.core.results import amount, counted
from veilflow.core.routes.counters import OUTSIDE, Counters
from veilflow.core.routes.counting import tally
from veilflow.core.sequences import Sequences

LEAST_SESSIONS = 10
# A page is remembered from the first share of the sessions up, and always from the second.
RARE_SHARE, COMMON_SHARE = 0.001, 0.01
# Together these keep the automaton small enough to factorise, so that sliders stay quick.
MOST_PAGES, MOST_CONTEXTS = 1_000, 400
# A later round also values a context for telling which context comes next.
ROUNDS = 2
# Chance alone lets a context pass with a probability of about exp(-EVIDENCE) at most.
EVIDENCE = 3
# A rare last page leads here, so that the other pages keep their own exits.
RARE_EXIT = "(left from a rare page)"


@dataclass(frozen=True, eq=False)
class Pages:
    """The pages too rare to remember, and the largest share of sessions that one of them has."""

    trips: Sequences
    rare: Bools
    rare_names: frozenset[str]
    rare_share: float

    @classmethod
    def of(cls, trips: Sequences) -> "Pages":
        sessions = _Steps.of(trips).sessions_in(trips.symbols.astype(np.int64), len(trips.names))
        least = max(RARE_SHARE * trips.total, min(LEAST_SESSIONS, COMMON_SHARE * trips.total))
        crowded_out = np.sort(sessions)[:-MOST_PAGES].max(initial=0)
        rare = (sessions > 0) & ((sessions < least) | (sessions <= crowded_out))
        names = frozenset(trips.names[page] for page in np.flatnonzero(rare).tolist())
        return cls(trips, rare, names, float(sessions[rare].max(initial=0)) / trips.total)


@dataclass(frozen=True, eq=False)
class _Steps:
    """Step `i` is on `page[i]`, and is number `place[i]` of the session `session[i]`."""

    page: Ints
    session: Ints
    place: Ints
    session_weight: Floats

    @classmethod
    def of(cls, trips: Sequences, kept: Bools | slice = slice(None)) -> "_Steps":
        session = trips.row_of_steps[kept]
        lengths = np.bincount(session)
        place = np.arange(len(session)) - (lengths.cumsum() - lengths)[session]
        weights = trips.multiples
        return cls(trips.symbols[kept].astype(np.int64), session, place, weights)

    def sessions_in(self, group: Ints, size: int, steps: Ints | slice = slice(None)) -> Floats:
        """The distinct sessions behind each group of these steps."""
        sessions = len(self.session_weight)
        keys = np.sort(group * sessions + self.session[steps])
        group, session = np.divmod(keys[np.diff(keys, prepend=-1) != 0], sessions)
        return sum_by(group, self.session_weight[session], size)

    def clues(self) -> list[Ints]:
        """What is known at each step, in the order of splitting. Pages count from 1; 0 is none."""
        stage = np.log2(self.place + 1).astype(np.int64)
        entry = self.page[np.arange(len(self.page)) - self.place] + 1
        before = (np.where(self.place >= back, np.roll(self.page, back) + 1, 0) for back in (1, 2))
        return [stage, entry, *before]


@dataclass(frozen=True, eq=False)
class _Split:
    """Step `steps[i]` lies in `context[i]`."""

    steps: Ints
    context: Ints


def count_contexts(pages: Pages) -> tuple[Counters, str] | None:
    """The counters, and what they assume. None if they would be those of one step of memory.

    A rare page is counted but leaves the state as it was, so the other pages' supports are those
    of the sessions without it.
    """
    trips = pages.trips
    size, remembered = len(trips.names), ~pages.rare[trips.symbols]
    if not remembered.any():
        return None
    steps = _Steps.of(trips, remembered)
    splits, page_of = _splits(steps, size)
    node = steps.page
    for _ in range(ROUNDS):
        node = _assign(steps, splits, page_of, _gains(steps, splits, node, len(page_of)))
        if (node < size).all():
            break
    used, state = numbered(node)
    contexts, rare = int(np.count_nonzero(used >= size)), bool(pages.rare_names)
    if not contexts and not rare:
        return None
    names = [trips.names[page] for page in page_of[used].tolist()]
    for number in range(contexts):
        names[len(used) - contexts + number] += f" (context {number + 1})"
    names += ["(only rare pages so far)", RARE_EXIT]
    state = _through_rare_pages(trips, remembered, state, len(used))
    origin = np.full(np.count_nonzero(trips.lengths), OUTSIDE)
    assumption = "The next page depends only on the current one."
    if contexts:
        assumption = (
            f"The next page depends on the current one, and in {counted(contexts, 'context')} of "
            f"at least {LEAST_SESSIONS} sessions each also on the way there."
        )
    if rare:
        assumption += (
            f" Pages in {amount(pages.rare_share * trips.total)} or fewer sessions are counted "
            "but not remembered, unless a question depends on them."
        )
    return tally(trips, tuple(names), state, origin), assumption


def _splits(steps: _Steps, size: int) -> tuple[list[_Split], Ints]:
    """The contexts with enough sessions, numbered after the pages; and the page of every node."""
    live, node, page_of, splits = np.arange(len(steps.page)), steps.page, np.arange(size), []
    for clue in steps.clues():
        base = int(clue.max()) + 1
        keys, part = numbered(node * base + clue[live])
        backed = steps.sessions_in(part, len(keys), live) >= LEAST_SESSIONS
        kept = backed[part]
        context = len(page_of) + (np.cumsum(backed) - 1)[part[kept]]
        splits.append(_Split(live[kept], context))
        page_of = np.append(page_of, page_of[keys[backed] // base])
        live, node = live[kept], context
    return splits, page_of


def _gains(steps: _Steps, splits: list[_Split], node: Ints, size: int) -> Floats:
    """How much better each context predicts the next node than its parent does, beyond chance.

    It is the gain in log-likelihood less a half for each free share, which chance alone gives. A
    gain within Laurent and Massart's bound on the χ² distribution's tail counts as none.
    """
    ahead = np.where(np.roll(steps.place, -1) > 0, np.roll(node, -1), size)
    weight, gains = steps.session_weight[steps.session], np.zeros(size)

    def chances(own: Ints, group: Ints) -> tuple[Floats, Ints]:
        keys, cell = numbered(group * (size + 1) + ahead[own])
        count, owner = sum_by(cell, weight[own], len(keys)), keys // (size + 1)
        seen = count > 0
        logs = np.zeros(len(keys))
        logs[seen] = np.log(count[seen] / sum_by(owner, count, size)[owner[seen]])
        return logs[cell], np.bincount(owner[seen], minlength=size)

    likelihood, _ = chances(np.arange(len(ahead)), steps.page)
    for split in splits:
        own, outcomes = chances(split.steps, split.context)
        gain = weight[split.steps] * (own - likelihood[split.steps])
        free = (outcomes - 1).clip(min=0)
        excess = sum_by(split.context, gain, size) - free / 2
        gains += np.where(excess > np.sqrt(free * EVIDENCE) + EVIDENCE, excess, 0)
        likelihood[split.steps] = own
    return gains


def _assign(steps: _Steps, splits: list[_Split], page_of: Ints, gains: Floats) -> Ints:
    """Each step's deepest chosen context, or its page.

    What a context leaves over for its parent must not single out a few sessions either.
    """
    ranked = np.argsort(-gains.round(6), kind="stable")[:MOST_CONTEXTS]
    chosen = np.zeros(len(gains), dtype=bool)
    chosen[ranked] = gains[ranked] > 0
    while True:
        node = steps.page.copy()
        for split in splits:
            own = chosen[split.context]
            node[split.steps[own]] = split.context[own]
        sessions = steps.sessions_in(node, len(gains))
        thin = (sessions > 0) & (sessions < LEAST_SESSIONS)
        dropped = np.flatnonzero(thin & chosen)
        if not len(dropped):
            weakest = ranked[chosen[ranked] & thin[page_of[ranked]]][::-1]
            dropped = weakest[np.unique(page_of[weakest], return_index=True)[1]]
        if not len(dropped):
            return node
        chosen[dropped] = False


def _through_rare_pages(trips: Sequences, remembered: Bools, state: Ints, size: int) -> Ints:
    """The state after every step. The states `size` and `size + 1` are those of rare pages."""
    passed, lengths = np.cumsum(remembered), trips.lengths
    earlier = np.repeat(np.append(0, passed)[trips.offsets[:-1]], lengths)
    after = np.where(passed > earlier, state[passed - 1], size)
    last = trips.offsets[1:][lengths > 0] - 1
    after[last[~remembered[last]]] = size + 1
    return after
