"""Narrow and sort mined itemsets and rules. No filter changes a support or a confidence."""

import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import translate
from typing import Any, TypeVar

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.errors import ParameterError
from veilflow.core.results import counted
from veilflow.core.rules import condensed
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.parameters import FILTERS, ITEMSET_FILTERS, ITEMSET_MEASURES
from veilflow.core.rules.rules import Rules

Listed = TypeVar("Listed", Itemsets, Rules)
_UNDER_NOISE = {
    "closed": "Under noise, closed means measurably more common than each listed itemset that "
    "extends it.",
    "maximal": "Under noise, maximal means that no longer itemset was found. One may hide in the "
    "noise.",
}


def check_filters(given: Mapping[str, object], *, for_rules: bool) -> dict[str, Any]:
    """The filters that depart from their defaults."""
    known = {setting.name: setting for setting in FILTERS}
    if unknown := given.keys() - known.keys():
        raise ParameterError(f"There is no setting {min(unknown)}. Filters: {', '.join(known)}.")
    filters: dict[str, Any] = {}
    for name, value in given.items():
        if value is not None and (checked := known[name].check(value)) != known[name].default:
            filters[name] = checked
    if not for_rules:
        if unfit := filters.keys() - {setting.name for setting in ITEMSET_FILTERS}:
            raise ParameterError(f"{min(unfit)} applies to rules, not to itemsets.")
        if filters.get("sort", "support").removeprefix("-") not in ITEMSET_MEASURES:
            raise ParameterError(f"Itemsets sort by {', '.join(ITEMSET_MEASURES)}.")
    return filters


def narrowed(found: Listed, filters: Mapping[str, Any]) -> Listed:
    """The rows that pass checked filters, which join the result's settings."""
    if not filters:
        return found
    remarks: list[str] = []
    kept = np.ones(len(found), dtype=np.bool_)
    for name in [name for name in filters if name != "sort"]:
        before = int(kept.sum())
        kept &= _passing(found, name, filters[name])
        if before and not kept.any():
            remarks.append(f"The filter {name} leaves none of {counted(before, _noun(found))}.")
    if show := filters.get("show"):
        remarks += _caveats(found.itemsets if isinstance(found, Rules) else found, show)
    rows: Ints = np.flatnonzero(kept)
    if sort := filters.get("sort"):
        values = getattr(found, sort.removeprefix("-"))[rows]
        rows = rows[np.argsort(values if sort.startswith("-") else -values, kind="stable")]
    return replace(
        found.take(rows),
        settings={**found.settings, **filters},
        notices=(*found.notices, *remarks),
    )


def _passing(found: Itemsets | Rules, name: str, value: Any) -> Bools:
    if isinstance(found, Rules):
        if name == "redundant":
            return ~condensed.redundant(found)
        itemsets = found.itemsets
        sides = {"if": found.antecedent, "then": found.consequent}
        rows = sides.get(name.partition("_")[0], found.whole)
    else:
        itemsets, rows = found, np.arange(len(found))
    passing: Bools
    if name == "min_lift":
        # A lift of exactly 1.2 can come out of two divisions as 1.1999999999999997.
        passing = found.lift >= value * (1 - 1e-12)
    elif name == "min_length":
        passing = itemsets.lengths[rows] >= value
    elif name == "show":
        passing = (condensed.closed if value == "closed" else condensed.maximal)(itemsets)[rows]
    else:
        # The last place stands for the padding.
        named = np.zeros(len(itemsets.names) + 1, dtype=np.bool_)
        named[_named(itemsets.names, value, name)] = True
        passing = named[itemsets.members].max(axis=1)[rows] == name.endswith("include")
    return passing


def _named(names: tuple[str, ...], wanted: tuple[str, ...], setting: str) -> list[int]:
    """An exact name comes first, so that an item with a * in its name can be named."""
    index = {name: item for item, name in enumerate(names)}
    items = []
    for text in wanted:
        matches = [text] if text in index else list(filter(_pattern(text).match, names))
        if not matches:
            near = get_close_matches(text, names[:20_000], n=1)
            advice = f"Did you mean “{near[0]}”?" if near else "A * stands for any text."
            raise ParameterError(f"{setting}: no item is named “{text}”. {advice}")
        items += [index[name] for name in matches]
    return items


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", text)))


def _caveats(itemsets: Itemsets, show: str) -> list[str]:
    caveats = [] if itemsets.mechanism.is_clear else [_UNDER_NOISE[show]]
    if not itemsets.complete or itemsets.settings["max_length"] in itemsets.lengths:
        caveats.append(f"Longer itemsets were not all searched, so some of these are not {show}.")
    return caveats


def _noun(found: Itemsets | Rules) -> str:
    return "rule" if isinstance(found, Rules) else "itemset"
