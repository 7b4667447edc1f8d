"""Each step on the rules side at a usual size and at ten times that, and the Rules page's sliders.

A step's ratio is its time for a unit of the usual size over that for a unit of the large one, so
1× is linear growth. No step may go a second without reporting its progress.
"""

from dataclasses import replace
from functools import partial

import numpy as np

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.trial import try_mechanism
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.cutting import cut_baskets
from veilflow.core.rules.filters import check_filters, narrowed
from veilflow.core.rules.key import replace_columns
from veilflow.core.rules.likelihood import with_em
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.parameters import LIMIT
from veilflow.core.rules.release import Release, preview
from veilflow.core.rules.rules import mine_rules

from benchmarks.basket_inputs import dense, sparse
from benchmarks.harness import Cost, Row, measure, with_silence

# A large input outgrows the processor's caches. Quadratic growth would give 0.1.
LEAST_RATIO = 0.3
LONGEST_SILENCE = 1.0
SLIDER_SECONDS = 0.4
PAGE_LIMIT = 20_000


def watched(work, *given):
    """Do the work, and fail if it is ever silent for too long."""
    _, silence = with_silence(work, *given)
    if silence > LONGEST_SILENCE:
        raise AssertionError(f"{work} reported no progress for {silence:.1f} s.")


def growth(name, unit, cases):
    """`cases` are the usual and the large one: each a size, the work, and what to give it."""
    (few, usual), (many, large) = (
        (size, measure(partial(watched, work), prepare=prepare, budget=1, most=3)[1])
        for size, work, prepare in cases
    )
    return Row(
        work=name,
        case=f"{many:,} {unit}",
        ours=large,
        peer=f"{many / few:.1f} times {few:,}:",
        theirs=Cost(usual.seconds * many / few),
        least_ratio=LEAST_RATIO,
    )


def table_steps(sessions, support):
    """The steps whose job follows the table. Each gets baskets with nothing packed yet."""
    baskets = Baskets.from_sequences(sessions)
    data = Dataset(name="generated", sequences=sessions)
    release = veilflow.randomize(data, epsilon=3)
    found = mine_itemsets(release, support=support)

    def fresh():
        return [replace(baskets)]

    def uncounted():
        return [replace(release, cells=replace(release.cells))]

    return {
        "Make baskets": (partial(Baskets.from_sequences, sessions), tuple),
        "Randomise": (partial(veilflow.randomize, data, epsilon=3), tuple),
        "Randomise cut rows": (partial(veilflow.randomize, data, epsilon=3, max_items=4), tuple),
        "Cut rows": (partial(cut_baskets, longest=4, seed=0), fresh),
        "Replace columns": (partial(replace_columns, release), tuple),
        "First preview": (partial(preview, mechanism=Mechanism.srrcr()), fresh),
        "Mine clear": (lambda each: mine_itemsets(Release.clear(each), support=support), fresh),
        "Mine a release": (partial(mine_itemsets, support=support), uncounted),
        "EM": (partial(with_em, found, release), tuple),
    }


def result_steps(release, support):
    """The steps whose job follows the result, each with the size of its job."""
    mine = partial(mine_itemsets, release, support=support, limit=LIMIT.high, max_length=5)
    itemsets = mine()
    split = partial(mine_rules, itemsets, confidence=0.75, limit=LIMIT.high)
    rules, noisy = split(), not release.mechanism.is_clear
    assert rules.complete

    def view(found, **filters):
        return partial(narrowed, found, check_filters(filters, for_rules=found is rules))

    on_itemsets = {
        "Mine itemsets": mine,
        "Closed itemsets": view(itemsets, show="closed"),
        "Maximal itemsets": view(itemsets, show="maximal"),
        "Filter and sort itemsets": view(itemsets, include="1*", min_lift=1, sort="lift"),
        "List itemsets with intervals": itemsets.records,
    }
    on_rules = {
        "Rules with intervals" if noisy else "Rules": split,
        "Hide redundant rules": view(rules, redundant="hide"),
        "Filter and sort rules": view(rules, if_include="1*", then_exclude="2", sort="conviction"),
    }
    return {
        **{name: (len(itemsets), "itemsets", work) for name, work in on_itemsets.items()},
        **{name: (len(rules), "rules", work) for name, work in on_rules.items()},
    }


def table_rows(unit, sizes, sessions, support):
    usual, large = (table_steps(sessions(size), support) for size in sizes)
    for name in usual:
        yield growth(name, unit, [(sizes[0], *usual[name]), (sizes[1], *large[name])])


def result_rows(kind, release, supports):
    usual, large = (result_steps(release, support) for support in supports)
    for name, (_, unit, _) in usual.items():
        cases = [(size, work, tuple) for size, _, work in (usual[name], large[name])]
        yield growth(name, f"{kind} {unit}", cases)


def slider_rows(name, sessions, supports):
    """The slowest of a few moves of each slider, once the page has shown its first result."""
    data = Dataset(name=name, sequences=sessions)

    def move(support, confidence=0.5, keep=0.7, blank=0.3):
        mechanism = Mechanism.srrcr((keep, 0.8 - keep, 0.1, 0.1), (0.6 - blank, 0.2, 0.2, blank))
        try_mechanism(data, mechanism, support=support, confidence=confidence, limit=PAGE_LIMIT)

    for support in supports:
        sliders = {
            "σ": [{"support": support * 0.95**step} for step in (1, 2, 3, 0)],
            "confidence": [{"confidence": share} for share in (0.2, 0.5)],
            "p": [{"keep": 0.71}, {"keep": 0.7}],
            "r": [{"blank": 0.31}, {"blank": 0.3}],
        }
        move(support)
        for slider, moves in sliders.items():
            works = [partial(move, **{"support": support, **each}) for each in moves]
            slowest = max((measure(work, most=1)[1] for work in works), key=lambda c: c.seconds)
            case = f"{name}, {len(sessions):,} sessions, at {100 * support:g}%"
            yield Row(work=f"Move {slider}", case=case, ours=slowest, most_seconds=SLIDER_SECONDS)


def five_shops():
    """A million of the shop's sessions, drawn from its own with replacement."""
    shop = veilflow.example("shop").sequences
    return shop.take(np.random.default_rng(0).integers(len(shop), size=1_000_000))


def rows():
    yield from table_rows("rows of 60 items", (100_000, 1_000_000), partial(sparse, items=60), 0.03)
    yield from table_rows("items in 20,000 rows", (1_000, 10_000), partial(sparse, 20_000), 0.01)
    baskets = Baskets.from_sequences(dense(10_000, 60))
    yield from result_rows("clear", Release.clear(baskets), (0.083, 0.035))
    yield from result_rows("noisy", preview(baskets, Mechanism.srrcr()), (0.083, 0.035))
    yield from slider_rows("Shop", five_shops(), (0.03, 0.003, 0.0002))
    yield from slider_rows("100 items", sparse(1_000_000, 100), (0.03, 0.003, 0.0002))
