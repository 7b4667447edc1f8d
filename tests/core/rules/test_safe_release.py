import numpy as np
import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.formats.key_file import key_bytes
from veilflow.core.formats.release_file import release_bytes
from veilflow.core.formats.sources import Source
from veilflow.core.rules.key import restore_names
from veilflow.core.rules.ledger import Ledger
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.names import public_name
from veilflow.core.rules.plan import plan_release

from oracles.rules import baskets_of, correlated_rows

ROWS = correlated_rows(400, 0)


def plan(rows=ROWS, epsilon=2, **columns):
    return plan_release(baskets_of(rows), Mechanism.for_epsilon(epsilon), **columns)


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/find?q=a b", "/find"),
        ("/in#token=1", "/in"),
        ("/cart;jsessionid=9", "/cart"),
        ("https://example.org?id=1", "https://example.org"),
        ("find.php?secret", "find.php"),
        ("?id=1", "(query)"),
        ("/#/cart", "/#/cart"),
        ("root=?", "root=?"),
        ("Why? A guide", "Why? A guide"),
    ],
)
def test_query_strings_are_cut_and_other_names_stay(name, public):
    assert public_name(name) == public


def test_pages_that_differ_by_query_become_one_column():
    data = veilflow.read([["/home", f"/find?q={n}", "/find?q=all"] for n in range(9)] + [["/home"]])
    release = veilflow.randomize(data, epsilon=20)
    assert release.names == ("/find", "/home")
    assert sorted(release.head(10)) == [[0, 1]] + [[1, 1]] * 9


def test_one_visitor_with_many_kept_queries_is_still_one_visitor():
    line = '192.0.2.{} - - [01/Jan/2024:{:02}:00:00 +0000] "GET {} HTTP/1.1" 200 1\n'
    log = [line.format(n, 0, "/home?id=1") for n in range(6)]
    log += [line.format(1, n + 1, f"/private?id={n}") for n in range(9)]
    data = veilflow.read(Source.from_bytes("a.log", "".join(log).encode()), query_keys="id")
    assert "/home?id=1" in data.sequences.names
    assert veilflow.randomize(data, epsilon=2).names == ("/home",)


def test_a_public_list_is_the_columns_whatever_the_data_holds(tmp_path):
    (tmp_path / "items.txt").write_bytes('/z\r\n"a,b"\r\n\r\n/rare\r\n/z\r\n'.encode("utf-8-sig"))
    heads = []
    for lines in ("/z /y\n" * 9 + "/rare /y\n", "/x /w\n" * 10):
        (tmp_path / "paths.txt").write_text(lines)
        paths, items, output = (str(tmp_path / n) for n in ("paths.txt", "items.txt", "out.csv"))
        flags = ["--epsilon", "20", "--items", items, "-o", output]
        assert CliRunner().invoke(main, ["randomize", paths, *flags]).exit_code == 0
        release = veilflow.read(output).release
        assert release.names == ("/rare", "/z", "a,b")
        assert release.cells.counts.tolist() == ([1, 9, 0] if "/z" in lines else [0, 0, 0])
        heads.append((tmp_path / "out.csv").read_text().splitlines()[:2])
    assert heads[0] == heads[1]


def test_an_absent_item_gets_the_same_noise_as_any_other():
    release = veilflow.randomize(veilflow.read([["a"]] * 20_000), epsilon=1, items=["a", "b"])
    assert release.cells.counts / 20_000 == pytest.approx([0.731, 0.269], abs=0.02)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"epsilon": 0.05}, "nothing could be estimated"),
        ({"items": []}, "list is empty"),
        ({"items": ["/a?b=1"]}, "no query strings"),
    ],
)
def test_refusals_give_the_reason(settings, reason):
    with pytest.raises(ParameterError, match=reason):
        plan(**settings)


def test_the_same_rows_and_settings_are_one_draw():
    ledger = Ledger()
    first = release_bytes(ledger.release(plan()))
    assert release_bytes(ledger.release(plan(ROWS[::-1], min_visitors=2))) == first
    hidden = ledger.release(plan(), hide_names=True)
    assert release_bytes(restore_names(hidden, ledger.key(plan()))) == first
    assert len(ledger.entries(baskets_of(ROWS))) == 1
    assert release_bytes(Ledger().release(plan())) != first

    ledger.release(plan(epsilon=1, items=["a", "b"]))
    totals = [(one.epsilon, one.row_epsilon) for one in ledger.entries(baskets_of(ROWS))]
    assert np.sum(totals, axis=0) == pytest.approx([3, 10])
    assert ledger.entries(baskets_of(ROWS[1:])) == []


def test_other_data_or_settings_meet_independent_noise():
    ledger, rows = Ledger(), [["a", "b"]] * 40_000
    plans = [plan(rows, 1), plan(rows, 1.001), plan([*rows[1:], ["a"]], 1)]
    plans.append(plan(rows, 1, max_items=2))
    columns = np.hstack([ledger.release(one).head(40_000) for one in plans]).T
    assert columns.mean(axis=1) == pytest.approx([0.731] * 8, abs=0.015)
    assert np.abs(np.corrcoef(columns) - np.eye(8)).max() < 0.03


def test_a_full_ledger_refuses_new_releases_and_still_repeats_old_ones(monkeypatch):
    monkeypatch.setattr("veilflow.core.rules.ledger.MAX_ENTRIES", 1)
    ledger = Ledger()
    first = ledger.release(plan()).head(400)
    with pytest.raises(LimitError):
        ledger.release(plan(epsilon=1))
    assert ledger.release(plan()).head(400) == first


def test_a_key_is_read_along_with_its_release():
    ledger = Ledger()
    release = Source.from_bytes("r.csv", release_bytes(ledger.release(plan(), hide_names=True)))
    key, other = (Source.from_bytes("k.json", key_bytes(x.key(plan()))) for x in (ledger, Ledger()))
    assert veilflow.read(release).release.names == ("c1", "c2", "c3", "c4")
    assert veilflow.read(key, release).release.head(400) == ledger.release(plan()).head(400)
    with pytest.raises(InputError, match=r"k\.json.*another release"):
        veilflow.read(release, other)
    with pytest.raises(InputError, match="together with its release"):
        veilflow.read(key)
