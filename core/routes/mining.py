"""ACSM: from an automaton and thresholds to one view of the frequent patterns."""

from dataclasses import replace
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints, offsets_of
from veilflow.core.results import amount, percent
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.condensed import condense, without_shortcuts
from veilflow.core.routes.cover import cover
from veilflow.core.routes.enumeration import Level, Search, enumerate_levels
from veilflow.core.routes.filters import Filters
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns, PatternTree
from veilflow.core.routes.places import Named
from veilflow.core.routes.significance import ChiSquareTest, required_trips
from veilflow.core.routes.support import symbol_supports
from veilflow.core.routes.thresholds import INCLUSIVE, LONGEST, Thresholds

# Theorem 1 is reported for telling σ from this fraction of σ.
RARER = parameters.RARER.check(parameters.RARER.default)


def mine(
    automaton: Automaton,
    *,
    network: Network | None = None,
    show: str = parameters.SHOW.default,
    limit: object = parameters.LIMIT.default,
    start: Named | None = None,
    end: Named | None = None,
    through: Named | None = None,
    min_length: object = None,
    **thresholds: Any,
) -> Patterns:
    """Algorithm 1 of Jacquemont, Jacquenet and Sebban (2006), and condensed views of its result.

    `thresholds` are those of `Thresholds.of`. A view condenses the patterns that the filters keep.
    `routes` lists the longest first; the other views list the highest support first.
    """
    chosen, most = Thresholds.of(**thresholds), parameters.LIMIT.check(limit)
    show, sigma, longest = parameters.SHOW.check(show), chosen.support, chosen.max_length
    filters = Filters.of(
        automaton, network, start=start, end=end, through=through, min_length=min_length
    )
    search, floor = chosen.search(automaton), chosen.floor(automaton)

    def view(kept: Filters) -> View:
        if show == "routes":
            return _covering_routes(search, longest, kept)
        return _enumerated(search, show, longest, most, kept)

    tree, nodes, cuts = view(filters)
    notices = [*automaton.notices, *filters.notices, *cuts]
    if not search.frequent_symbols().any():
        notices.append(_why_empty(automaton, sigma, floor))
    elif not len(nodes) and not cuts:
        notices.append(filters.why_empty(search, lambda kept: len(view(kept)[1]) > 0))
    elif floor > sigma:
        notices.append(
            f"With {amount(automaton.trips)} trips, the proportion test (α₁) removes every "
            f"pattern at or below {percent(floor)}, which is above σ."
        )
    if len(nodes) and search.test and longest != 1 and tree.length.max() == 1 and not cuts:
        notices += _why_no_steps(search)
    symbol_support = np.zeros(len(automaton.symbols))
    symbol_support[search.follows.slots.symbols] = search.follows.support
    return Patterns(
        automaton=automaton,
        network=network,
        tree=tree,
        nodes=nodes,
        symbol_support=symbol_support,
        test=chosen.test(automaton),
        support_floor=floor,
        trips_needed=required_trips(sigma, RARER * sigma),
        settings={**vars(chosen), "show": show, "limit": most, **filters.settings},
        complete=not cuts,
        notices=tuple(notices),
    )


View = tuple[PatternTree, Ints, list[str]]
_TOO_LONG = f"Patterns stop at {LONGEST} steps, which is the limit. Raise the minimum support."


def _covering_routes(search: Search, longest: int | None, filters: Filters) -> View:
    follows, routes = search.follows, cover(search, longest or LONGEST, filters)
    lengths = np.array([len(route) for route in routes], dtype=np.int64)
    offsets = offsets_of(lengths)
    prefix = np.arange(offsets[-1]) - 1
    prefix[offsets[:-1]] = -1
    symbols = np.concatenate([lengths[:0], *routes])
    support, ahead = search.prefixes(symbols, offsets)
    tree = PatternTree(
        prefix=prefix,
        last=follows.slots.symbols[symbols],
        length=np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths) + 1,
        support=support,
        ahead=ahead,
    )
    nodes = _by_support(tree, offsets[1:] - 1)
    nodes = nodes[np.argsort(-tree.length[nodes], kind="stable")]
    return tree, nodes, [_TOO_LONG] if longest is None and LONGEST in lengths else []


def _enumerated(
    search: Search, show: str, longest: int | None, limit: int, filters: Filters
) -> View:
    pairs = filters.useful_pairs(search)
    if show != "all" and longest is None:
        pairs = without_shortcuts(search, pairs)
    levels, cut = enumerate_levels(search, pairs, longest=longest or LONGEST, limit=limit)
    tree = _tree(search, levels)
    cuts = [_TOO_LONG] if longest is None and len(levels) == LONGEST else []
    wanted = filters.marks(search.follows.slots.symbols).levels(levels)
    if show != "all":
        wanted = condense(levels, wanted, closed=show == "closed", unbroken=bool(search.bounded))
    listed = np.concatenate([np.empty(0, dtype=bool), *wanted])
    if cut:
        stopped = f"The search stopped at its limit of {limit:,} patterns"
        advice = "Raise the minimum support, or use the routes view."
        if show == "all":
            cuts.append(f"{stopped}: some of length {len(levels)} or more are missing. {advice}")
        else:
            # A pattern can be judged only against a whole level of longer ones.
            judged = max(len(levels) - 2, 0)
            listed &= tree.length <= judged
            cuts.append(
                f"{stopped}: those longer than {judged} are missing, and a row may be part of "
                f"one of them. {advice}"
            )
    return tree, _by_support(tree, np.flatnonzero(listed)), cuts


def _tree(search: Search, levels: list[Level]) -> PatternTree:
    sizes = np.array([len(level) for level in levels], dtype=np.int64)
    below = [0, *offsets_of(sizes)]
    none = sizes[:0]
    last = np.concatenate([none, *(level.last for level in levels)])
    return PatternTree(
        prefix=np.concatenate([none, *(level.prefix + below[n] for n, level in enumerate(levels))]),
        last=search.follows.slots.symbols[last],
        length=np.repeat(np.arange(len(levels)) + 1, sizes),
        support=np.concatenate([[], *(level.support for level in levels)]),
        ahead=np.concatenate([[], *(level.ahead for level in levels)]),
    )


def _by_support(tree: PatternTree, nodes: Ints) -> Ints:
    """Highest first. Rounded, with the node in the low bits, so that ties keep a fixed order."""
    falling = np.rint((2 - tree.support[nodes]) * 1e11).astype(np.int64)
    return np.sort((falling << 24) | nodes) & ((1 << 24) - 1)


def _why_empty(automaton: Automaton, sigma: float, floor: float) -> str:
    if not automaton.mean_length:
        return "No trip takes any step, so there are no routes."
    busiest = symbol_supports(automaton, np.argmax(automaton.expected, keepdims=True))[0]
    rivals = np.flatnonzero(automaton.expected >= busiest * INCLUSIVE)
    best = float(symbol_supports(automaton, rivals).max())
    if best < sigma * INCLUSIVE:
        return (
            f"Nothing reaches a support of {percent(sigma)}: the best support is {percent(best)}."
        )
    return (
        f"With {amount(automaton.trips)} trips, the proportion test (α₁) needs a support above "
        f"{percent(floor)}, and the best support is {percent(best)}. Raise α₁; 100% turns it off."
    )


def _why_no_steps(search: Search) -> list[str]:
    follows, pairs = search.follows, replace(search, test=None).passing_pairs()
    if not len(pairs) or len(search.passing_pairs()):
        return []
    best = (search.pair_supports(pairs) / follows.support[follows.before[pairs]]).max()
    remedy = "Lower the confidence, or raise α₂"
    if isinstance(search.test, ChiSquareTest):
        remedy = "Use the majority test, or set α₂ to 100%"
    return [
        f"The dependence test removes every frequent pair ({len(pairs):,}), so only single steps "
        f"are left. In the strongest pair, {percent(best)} go on. {remedy}."
    ]
