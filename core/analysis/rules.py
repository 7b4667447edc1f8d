"""Releases, itemsets and rules of a data set."""

from dataclasses import replace

import numpy as np

from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.rules import mining, parameters, rules
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.filters import check_filters, narrowed
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.key import Key, restore_names
from veilflow.core.rules.likelihood import em_supports, unbiased_supports, with_em
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.names import without_queries
from veilflow.core.rules.plan import Plan, plan_release
from veilflow.core.rules.release import Release, draw_planned


def randomize(
    data: Dataset,
    *,
    p: object = None,
    r: object = None,
    epsilon: object = None,
    min_visitors: object = parameters.MIN_VISITORS.default,
    items: object = None,
    max_items: object = None,
) -> Release:
    """A randomised table that may be shared. Give `p` and `r`, or a cell's `epsilon`.

    Each call is a fresh, secure draw, and the ε of several releases of the same data adds up.
    With a public list of `items`, the columns are exactly those. With `max_items`, longer sessions
    keep that many items at random, which lowers a whole session's ε and biases supports downwards.
    """
    if epsilon is not None and p is None and r is None:
        mechanism = Mechanism.for_epsilon(epsilon)
    elif epsilon is None and p is not None and r is not None:
        mechanism = Mechanism.srrcr(p, r)
    else:
        raise ParameterError("Give either both p and r, or epsilon.")
    return draw_planned(
        release_plan(data, mechanism, min_visitors=min_visitors, items=items, max_items=max_items)
    )


def release_plan(data: Dataset, mechanism: Mechanism, **columns: object) -> Plan:
    """What a release of the data would hold, by `min_visitors` or `items`, and `max_items`."""
    baskets = public_baskets(data)
    plan = plan_release(baskets, mechanism, **columns)
    if baskets is baskets_of(data):
        return plan
    return replace(plan, notices=("Query strings are removed from the names.", *plan.notices))


def mine_itemsets(
    data: Dataset | Release,
    *,
    support: object = parameters.SUPPORT.default,
    max_length: object = None,
    limit: object = parameters.LIMIT.default,
    key: Key | None = None,
    estimate: object = parameters.ESTIMATE.default,
    **filters: object,
) -> Itemsets:
    """The frequent itemsets: exact for clear data, and reconstructed for a release.

    The `filters` are `include`, `exclude`, `min_length`, `min_lift`, `show` and `sort`.
    `estimate="em"` gives the most likely supports, which are biased.

    >>> import veilflow
    >>> len(mine_itemsets(veilflow.read([["a", "b"], ["a"], ["c"]]), support=0.3))
    4
    """
    wanted = check_filters(filters, for_rules=False)
    by_em = parameters.ESTIMATE.check(estimate) == "em"
    release = _release_of(data, key)
    found = mining.mine_itemsets(release, support=support, max_length=max_length, limit=limit)
    return narrowed(with_em(found, release) if by_em else found, wanted)


def itemset_support(
    data: Dataset | Release,
    items: object,
    *,
    estimate: object = parameters.ESTIMATE.default,
    key: Key | None = None,
) -> float:
    """The share of rows that hold all the `items`, whether or not mining would list them.

    Under heavy noise the unbiased estimate can fall outside 0 to 1. `estimate="em"` cannot, and
    has less error there, but is biased.

    >>> import veilflow
    >>> itemset_support(veilflow.read([["a", "b"], ["a"]]), ["a", "b"])
    0.5
    """
    supports = em_supports if parameters.ESTIMATE.check(estimate) == "em" else unbiased_supports
    release, names = _release_of(data, key), parameters.ITEMS.check(items)
    if not names:
        raise ParameterError("Name at least one item.")
    if unknown := [name for name in names if name not in release.names]:
        raise ParameterError(f"No item is named “{unknown[0]}”.")
    if not release.rows:
        raise InputError("There are no sessions, so no itemset has a support.")
    members = np.array([[*map(release.names.index, names)]])
    if isinstance(release.cells, Baskets):
        return int(release.cells.count(members)[0]) / release.rows
    return float(supports(release, members)[0])


def _release_of(data: Dataset | Release, key: Key | None) -> Release:
    if isinstance(data, Release):
        release = data
    else:
        release = checked(data).release or Release.clear(baskets_of(data))
        release = replace(release, notices=(*data.notices, *release.notices))
    return release if key is None else restore_names(release, key)


def mine_rules(
    data: Dataset | Release,
    *,
    support: object = parameters.SUPPORT.default,
    confidence: object = parameters.CONFIDENCE.default,
    max_length: object = None,
    limit: object = parameters.LIMIT.default,
    key: Key | None = None,
    **filters: object,
) -> rules.Rules:
    """The association rules among the frequent itemsets, which the result holds as `itemsets`.

    The `filters` are those of `mine_itemsets`, and `if_include`, `if_exclude`, `then_include`,
    `then_exclude` and `redundant`. They narrow the rules, and leave `itemsets` whole.
    """
    wanted = check_filters(filters, for_rules=True)
    parameters.CONFIDENCE.check(confidence)
    itemsets = mine_itemsets(data, support=support, max_length=max_length, limit=limit, key=key)
    return narrowed(rules.mine_rules(itemsets, confidence=confidence, limit=limit), wanted)


def public_baskets(data: Dataset) -> Baskets:
    """The true table that releases are drawn from, whose names have no query strings."""
    baskets, sessions = baskets_of(data), data.sequences

    def build() -> Baskets:
        assert sessions is not None
        public = without_queries(sessions)
        return baskets if public is sessions else Baskets.from_sequences(public)

    return data.derive("public baskets", build)


def baskets_of(data: Dataset) -> Baskets:
    """The true 0/1 table of the data's sessions."""
    sessions = checked(data).sequences
    if sessions is not None:
        return data.derive("baskets", lambda: Baskets.from_sequences(sessions))
    if data.release is not None:
        raise InputError("this is a release, which is randomised already.", file=data.name)
    raise InputError(
        "rules need whole sessions or baskets, and this data has none.", file=data.name
    )
