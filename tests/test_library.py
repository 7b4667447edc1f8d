import doctest
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import veilflow
import veilflow.core

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("name", veilflow.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(veilflow, name).__doc__
    assert f"`{name}" in (ROOT / "docs/library.md").read_text(encoding="utf-8")


def test_the_examples_in_docstrings_hold():
    modules = pkgutil.walk_packages(veilflow.core.__path__, "veilflow.core.")
    outcomes = [doctest.testmod(import_module(module.name)) for module in modules]
    assert sum(outcome.attempted for outcome in outcomes) > 5
    assert not any(outcome.failed for outcome in outcomes)


@pytest.mark.parametrize(("page", "least"), [("library.md", 6), ("tradeoff.md", 4)])
def test_the_examples_in_the_manual_hold(page, least, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(examples, {}, page, None, 0)
    )
    assert outcome.attempted >= least
    assert not outcome.failed


def test_a_data_frame_of_counters_is_mined():
    table = pd.DataFrame(
        {"from": [None, "a", "a", "b"], "to": ["a", "b", None, None], "count": [100, 70, 30, 70]}
    )
    frame = veilflow.mine_routes(veilflow.read(table), support="10%").to_frame()
    assert frame["pattern"].tolist() == [["a", "b"]]
    assert frame["support"].tolist() == pytest.approx([0.7])
    assert frame.attrs["settings"]["support"] == 0.1


def test_figure_one_gives_the_papers_probability():
    automaton = veilflow.automaton_of(veilflow.example("figure1"))
    assert veilflow.pattern_support(automaton, ["a"]) == pytest.approx(0.634627, abs=5e-7)
    assert (automaton.notices, automaton.estimated_trips) == ((), pytest.approx(100))


@pytest.mark.parametrize("function", ["mine_routes", "mine_rules", "mine_itemsets"])
def test_data_that_was_not_read_is_refused(function):
    with pytest.raises(veilflow.VeilflowError, match=r"veilflow\.read"):
        getattr(veilflow, function)("access.log")


def test_a_release_has_rules_but_no_routes(tmp_path):
    release = veilflow.randomize(veilflow.read([["a", "b"]] * 500), epsilon=8)
    veilflow.save_release(release, tmp_path / "release.csv")
    data = veilflow.read(tmp_path / "release.csv")
    assert veilflow.mine_rules(data).records() == veilflow.mine_rules(release).records()
    with pytest.raises(veilflow.VeilflowError, match="no order of visits"):
        veilflow.mine_routes(data)
    with pytest.raises(veilflow.VeilflowError, match="randomised already"):
        veilflow.randomize(data, epsilon=1)


def test_a_wrong_argument_names_the_right_one(tmp_path):
    data = veilflow.example("figure1")
    with pytest.raises(veilflow.VeilflowError, match="automaton_of"):
        veilflow.pattern_support(data, ["a"])
    with pytest.raises(veilflow.VeilflowError, match="at least one step"):
        veilflow.pattern_support(veilflow.automaton_of(data), [])
    with pytest.raises(veilflow.VeilflowError, match="save_counters"):
        veilflow.save(data, tmp_path / "data.csv")
