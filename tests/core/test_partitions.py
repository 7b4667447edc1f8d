"""A log that is worked on in many partitions gives what it gives in one."""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

import veilflow
from veilflow.core import partitions
from veilflow.core.columns import Column, array_of, pieces
from veilflow.core.errors import LimitError
from veilflow.core.formats import sources
from veilflow.core.formats.logs.counting import count_logs
from veilflow.core.formats.sources import Source
from veilflow.core.progress import watching
from veilflow.core.sealing import new_key, seal, unseal

from oracles.awkward_logs import awkward_logs, counter_rows, summary
from oracles.sessions import BROWSER, line, sessions

LEVELS = ["turn", "link", "turn2", "entry"]


def in_memory(texts):
    return [Source.from_bytes(f"{n}.log", text.encode()) for n, text in enumerate(texts)]


@pytest.fixture
def shrink(monkeypatch):
    """Makes partitions so small that these logs need several, and returns the spill files."""
    files, make = [], tempfile.TemporaryFile

    def remembered(**options):
        files.append(make(**options))
        return files[-1]

    def apply(size=5000):
        monkeypatch.setattr(partitions, "PART_BYTES", size)
        monkeypatch.setattr(sources, "BLOCK_BYTES", 8000)
        monkeypatch.setattr(tempfile, "TemporaryFile", remembered)
        return files

    return apply


@pytest.mark.parametrize("seed", range(16))
def test_many_partitions_equal_one(seed, shrink):
    texts, options = awkward_logs(seed)
    settings = {"counters": LEVELS[seed % 4], "min_count": 1 + seed % 3}
    whole = veilflow.read(*in_memory(texts), **options)
    expected = counter_rows(veilflow.count, whole, **settings)
    spills = shrink()
    assert summary(veilflow.read(*in_memory(texts), **options)) == summary(whole)
    assert spills
    assert counter_rows(veilflow.count, whole, **settings) == expected
    assert counter_rows(count_logs, *in_memory(texts), **options, **settings) == expected


def busy_log(views=900, visitors=60):
    draw = np.random.default_rng(1)
    who, pages = draw.integers(0, visitors, views).tolist(), draw.zipf(1.4, views).tolist()
    return [
        ((f"192.0.2.{visitor}", BROWSER), 60 * (n // 4), f"/secret/{page}")
        for n, (visitor, page) in enumerate(zip(who, pages, strict=True))
    ]


def text_of(requests):
    return "".join(line(page, address=who[0], second=second) for who, second, page in requests)


def test_sessions_that_span_files_and_partitions_equal_the_literal_algorithm(shrink):
    requests, _ = busy_log(), shrink()
    files = in_memory(text_of(requests[start : start + 300]) for start in (600, 0, 300))
    assert veilflow.read(*files).sequences.to_lists() == sessions(requests, 1200, "first")


@pytest.mark.parametrize("size", [5000, partitions.PART_BYTES])
def test_one_visitor_with_many_sessions_puts_no_step_in_the_file(size, shrink):
    usual = [((f"192.0.2.{n}", BROWSER), 0, page) for n in range(8) for page in ("/a", "/b")]
    habit = [(("::1", BROWSER), 3600 * n, page) for n in range(9) for page in ("/b", "/a")]
    alone = [(("::2", BROWSER), 3600 * n, "/mine") for n in range(9)]
    shrink(size // 10)
    rows, _ = counter_rows(count_logs, *in_memory([text_of(usual + habit + alone)]))
    steps = {(source, target): number for source, target, _, number in rows}
    assert steps.keys() == {(None, "/a"), ("/a", "/b"), ("/b", None)}
    assert steps["/a", "/b"] == 8


def test_no_step_between_pages_rests_on_fewer_visitors_than_asked(shrink):
    requests, _ = busy_log(visitors=12), shrink()
    makers, made = defaultdict(set), Counter()
    for visitor in {who for who, _, _ in requests}:
        common = Counter(page for _, page in {(who, page) for who, _, page in requests})
        for pages in sessions([row for row in requests if row[0] == visitor], 1200, "first"):
            for step in pairwise([None, *(page for page in pages if common[page] >= 5), None]):
                makers[step].add(visitor)
                made[step] += 1
    rows, _ = counter_rows(count_logs, *in_memory([text_of(requests)]))
    steps = {row[:2] for row in rows if "(other)" not in row}
    assert len(steps) > 10
    assert min(len(makers[step]) for step in steps) >= 5
    assert any(len(makers[step]) < 5 <= made[step] for step in made)


def test_spill_files_are_private_nameless_without_text_and_closed_at_the_end(shrink):
    spills, seen = shrink(), []

    def look(work, done):
        for file in (file for file in spills if not file.closed):
            status = os.fstat(file.fileno())
            assert (status.st_nlink, status.st_mode & 0o077) == (0, 0)
            seen.append(os.pread(file.fileno(), status.st_size, 0))

    with watching(look):
        veilflow.read(*in_memory([text_of(busy_log())]))
    assert sum(map(len, seen)) > 100_000
    assert not any(re.search(rb"192\.0\.2|Firefox|/secret", content) for content in seen)
    assert all(file.closed for file in spills)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("stage", ["Finding robots", "Pooling rare steps"])
def test_a_run_that_is_stopped_gives_its_disk_space_back(stop, stage, shrink):
    spills = shrink()

    def interrupt(work, done):
        if work == stage:
            assert not all(file.closed for file in spills)
            raise stop

    with suppress(stop), watching(interrupt):
        count_logs(*in_memory([text_of(busy_log())]))
        pytest.fail("The run was not stopped.")
    assert all(file.closed for file in spills)


def test_a_small_log_touches_no_disk_and_loads_neither_dask_nor_pandas(tmp_path):
    (tmp_path / "a.log").write_text(text_of(busy_log()))
    code = (
        "import sys, tempfile, veilflow; tempfile.TemporaryFile = None;"
        "veilflow.count(veilflow.read('a.log')); print({'dask', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"


def test_a_folder_that_takes_no_files_is_an_error_that_names_the_fix(shrink, monkeypatch, tmp_path):
    shrink()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(LimitError, match="Set TMPDIR"):
        veilflow.read(*in_memory([text_of(busy_log())]))


def test_sealed_text_is_hidden_even_if_it_lies_in_an_array():
    key, text = new_key(), np.frombuffer(b"192.0.2.1", np.uint8).copy()
    values = pieces(text, np.array([0, len(text)]))
    sealed = seal([Column(np.zeros(3, np.int32), values), array_of([b"192.0.2.2"])], key)
    assert b"192" not in b"".join(sealed)
    assert unseal(sealed, key)[0].values.to_pylist() == [b"192.0.2.1"]
    assert seal("same", key)[1] != seal("same", key)[1]
