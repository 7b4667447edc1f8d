"""Traffic that circles almost for ever gets right probabilities or a refusal."""

import itertools
from contextlib import suppress

import numpy as np
import pytest

from veilflow.core.errors import LimitError
from veilflow.core.routes import automaton as automata
from veilflow.core.routes import banded, entries, slots, visits
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.mining import mine
from veilflow.core.routes.questions.selection import select_link
from veilflow.core.routes.support import pattern_support
from veilflow.core.routes.visits import NearlyTrappedError

from oracles.automata import CHAIN, LOOP, ONE_STATE, random_rows
from oracles.exact_routes import exact_support

SITE = [(visits, "_SMALL_GRAPH", 0), (visits, "_HUB_DEGREE", 0)]
SOLVERS = {
    "band": [],
    "sparse": [(banded, "_MOST_STATES", 0)],
    "labels": [(banded, "_MOST_STATES", 0), (slots, "_MANY_FOR_LABELS", 0)],
    "band's inverse": [(entries, "_MANY_FOR_BAND", 0)],
    "excursions": [*SITE, (entries, "_MANY_FOR_EXCURSIONS", 0)],
    "iterations": [*SITE, (visits, "_LARGE_GRAPH", 0), (entries, "_MANY_FOR_EXCURSIONS", 99)],
}
KINDS = ("any", "streets", "pages", "mixture")


def automaton(rows):
    return Automaton.from_counters(Counters.from_rows(rows))


def circling(seed, kind, turns):
    """Some moves have a way back, and both ways are taken `turns` times as often as the others."""
    random, rows = np.random.default_rng(seed), []
    given = random_rows(seed, kind)
    arriving = {target: symbol for _, target, symbol, _ in given if symbol}
    for source, target, symbol, count in given:
        if source and target and random.random() < 0.6:
            back = f"{symbol}'" if kind == "streets" else arriving.get(source, symbol)
            rows.append((target, source, back, int(random.integers(1, 9)) * turns))
            count *= turns
        rows.append((source, target, symbol, float(np.ceil(count / 100))))
    return rows


def test_the_exact_oracle_gives_the_known_values():
    assert float(exact_support(LOOP, "aa")) == 0.2
    assert float(exact_support(CHAIN, "ac")) == 0.49
    assert float(exact_support(ONE_STATE, "aa", contiguous=True)) == 0.2


def check(rows, gap):
    fast = automaton(rows)
    found = mine(fast, support=0.01, alpha1=1, alpha2=1, show="all", max_length=2, max_gap=gap)
    listed = {tuple(row["pattern"]): row["support"] for row in found.records()}
    symbols = fast.symbols[:3]
    for pattern in [symbols[:1], *itertools.product(symbols[:2], symbols[1:])]:
        exact = float(exact_support(rows, pattern, contiguous=gap == 0))
        assert pattern_support(fast, pattern, max_gap=gap) == pytest.approx(exact, abs=1e-7)
        assert listed.get(pattern, 0) == pytest.approx(exact * (exact >= 0.01), abs=1e-7)
    if gap is None:
        assert select_link(fast, pattern).trips / fast.trips == pytest.approx(exact, abs=1e-7)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("power", [2, 4, 5, 6, 8, 12, 17])
def test_supports_are_right_or_refused(solver, power, monkeypatch):
    for module, name, value in SOLVERS[solver]:
        monkeypatch.setattr(module, name, value)
    for number, kind in enumerate(KINDS):
        rows = circling(10 * power + number, kind, 10**power)
        # Trips of hundreds of steps must not be refused.
        with suppress(*[NearlyTrappedError] * (power > 2)):
            check(rows, gap=0 if (power + number) % 3 == 0 else None)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_trap_is_refused_however_few_enter_it(solver, monkeypatch):
    for module, name, value in SOLVERS[solver]:
        monkeypatch.setattr(module, name, value)
    trap = [("1", "X", "in", 1e-9), ("X", "Y", "x", 1e17), ("Y", "X", "y", 1e17)]
    with pytest.raises(NearlyTrappedError):
        mine(automaton([*CHAIN, *trap, ("Y", None, None, 1)]))


def test_too_many_states_are_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(automata, "MOST_STATES", 3)
    monkeypatch.setattr(automata, "graph_of", None)
    with pytest.raises(LimitError, match="4 states, and the limit is 3"):
        automaton(CHAIN)


def test_too_large_a_road_network_is_refused_before_it_is_factorised(monkeypatch):
    monkeypatch.setattr(banded, "_MOST_STATES", 0)
    monkeypatch.setattr(visits, "MOST_FACTORISED", 2)
    monkeypatch.setattr(visits, "factorised", None)
    with pytest.raises(LimitError, match="more than 2 connected states"):
        mine(automaton(LOOP))
