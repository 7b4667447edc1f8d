import json
import math
import random
from fractions import Fraction

import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.errors import LimitError, ParameterError
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import preview

from oracles import rule_filters as oracle
from oracles.rules import baskets_of, clear_itemsets, clear_rules, correlated_rows, estimate


def table(seed):
    generator = random.Random(seed)
    rows = [generator.sample("abcdef", generator.randint(1, 6)) for _ in range(11)]
    rows.append(list("abcdef"))
    return veilflow.read(rows), clear_itemsets(rows, Fraction(1, 4))


def sets(found):
    return {tuple(row["items"]) for row in found.records()}


def pairs(found):
    return {(tuple(row["if"]), tuple(row["then"])) for row in found.records()}


@pytest.mark.parametrize("seed", range(12))
def test_itemset_filters_follow_their_definitions(seed):
    data, counts = table(seed)

    def lift(items):
        return Fraction(counts[items], 12) / math.prod(Fraction(counts[i,], 12) for i in items)

    def listed(**filters):
        return sets(veilflow.mine_itemsets(data, support=0.25, **filters))

    assert listed(show="closed") == oracle.closed(counts)
    assert listed(show="maximal") == oracle.maximal(counts)
    assert listed(min_lift=1.2) == {items for items in counts if lift(items) >= Fraction(6, 5)}
    assert listed(show="closed", include="a, b", exclude=["c"], min_length=2) == {
        items
        for items in oracle.closed(counts)
        if {"a", "b"} & set(items) and "c" not in items and len(items) > 1
    }


@pytest.mark.parametrize("seed", range(12))
def test_rule_filters_follow_their_definitions_and_change_no_figure(seed):
    data, counts = table(seed)
    rules, closed = clear_rules(counts, Fraction(3, 5)), oracle.closed(counts)
    everything = veilflow.mine_rules(data, support=0.25, confidence=0.6).records()
    cases = [
        ({"redundant": "hide"}, lambda a, b: not oracle.is_redundant(a, b, counts)),
        ({"if_include": "a,b"}, lambda a, b: "a" in a or "b" in a),
        ({"if_exclude": "a,b"}, lambda a, b: "a" not in a and "b" not in a),
        ({"then_include": "c", "exclude": "d"}, lambda a, b: "c" in b and "d" not in a + b),
        ({"then_exclude": "c", "min_length": 3}, lambda a, b: "c" not in b and len(a + b) > 2),
        ({"min_lift": 1.2}, lambda a, b: rules[a, b] * 12 / counts[b] >= Fraction(6, 5)),
        ({"show": "closed"}, lambda a, b: tuple(sorted(a + b)) in closed),
    ]
    for filters, passes in cases:
        found = veilflow.mine_rules(data, support=0.25, confidence=0.6, **filters)
        assert pairs(found) == {rule for rule in rules if passes(*rule)}, filters
        assert all(row in everything for row in found.records())


def test_under_noise_equal_means_not_told_apart():
    rows = [[*row, "e"] if "a" in row else row for row in correlated_rows(1500, 3)]
    release = preview(baskets_of(rows), Mechanism.mask(0.93))
    listed = sets(veilflow.mine_itemsets(release, support=0.1))
    found = veilflow.mine_itemsets(release, support=0.1, show="closed")
    assert sets(found) == oracle.closed_under_noise(release, listed)
    assert ("a",) not in sets(found)
    assert {("a", "e"), ("b",)} <= sets(found)
    assert "Under noise" in found.notices[-1]

    share = {items: estimate(release, items)[0] for items in listed}
    every = veilflow.mine_rules(release, support=0.1)
    wanted = {
        (tuple(row["if"]), tuple(row["then"]))
        for row in every.records()
        if all(
            share[whole] / share[part] < row["confidence_low"]
            for whole, part in oracle.simpler_rules(row["if"], row["then"])
        )
    }
    assert pairs(veilflow.mine_rules(release, support=0.1, redundant="hide")) == wanted
    assert 0 < len(wanted) < len(every)


def test_names_take_wildcards_and_quotes():
    data = veilflow.read([["/p/1", "/p/2", "/q?[x]", "a,b", "2*3", "2x3"]])

    def named(text):
        return {name for (name,) in sets(veilflow.mine_itemsets(data, max_length=1, include=text))}

    assert named("/p/*") == {"/p/1", "/p/2"}
    assert named('"a,b", *?[x]') == {"a,b", "/q?[x]"}
    assert named("2*3") == {"2*3"}
    with pytest.raises(ParameterError, match="Did you mean “/p/2”"):
        named("/p/22")


def test_unfit_filters_are_refused_and_an_emptied_result_says_why(monkeypatch):
    data, _ = table(0)
    for filters, reason in [
        ({"if_include": "a"}, "applies to rules"),
        ({"sort": "confidence"}, "Itemsets sort by"),
        ({"lift": 2}, "no setting lift"),
        ({"include": 3}, "list of item names"),
    ]:
        with pytest.raises(ParameterError, match=reason):
            veilflow.mine_itemsets(data, **filters)
    assert "min_lift leaves none" in veilflow.mine_rules(data, min_lift=99).notices[-1]
    assert "not maximal" in veilflow.mine_itemsets(data, show="maximal", max_length=2).notices[-1]
    monkeypatch.setattr("veilflow.core.rules.condensed.MAX_SPLITS", 5)
    with pytest.raises(LimitError, match="redundant rules"):
        veilflow.mine_rules(data, redundant="hide")


@pytest.mark.parametrize("sort", ["lift", "-confidence"])
def test_the_command_filters_sorts_and_states_its_settings(sort):
    flags = ["--then-include", "/cart", "--redundant", "hide", "--sort", sort, "--json"]
    found = json.loads(CliRunner().invoke(main, ["rules", "example:shop", *flags]).stdout)
    values = [rule[sort.strip("-")] for rule in found["rules"]]
    assert len(set(values)) > 1
    assert values == sorted(values, reverse=sort == "lift")
    assert all("/cart" in rule["then"] for rule in found["rules"])
    assert found["settings"].items() >= {"then_include": ["/cart"], "sort": sort}.items()
