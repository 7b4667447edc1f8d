"""Each of these runs in a process of its own, as it caps its memory and processor time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from veilflow.core.errors import LimitError
from veilflow.core.formats import reading
from veilflow.core.formats.sources import Source

from reliability.rewrites import workbook, zipped
from reliability.samples import SAMPLES, opened, plain


def printed(module, *arguments):
    ended = subprocess.run(
        [sys.executable, "-m", f"reliability.{module}", *arguments],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stdout
    return ended.stdout.splitlines()


def test_files_that_ask_for_too_much_are_refused_with_the_limit():
    *files, summary = printed("limits")
    assert summary.startswith(f"{len(files)} of {len(files)} refused")


def test_damaged_files_give_a_result_or_our_own_error():
    mined, _, refused, faults = (int(line.split()[0]) for line in printed("fuzz", "500")[1:])
    assert (min(mined, refused) > 100, faults) == (True, 0)


def test_a_count_too_small_to_square_is_0():
    flows = b"From\tTo\tVolume\tCost\n1\t3\t1e-320\t1\n3\t2\t1e-9\t1\n3\t1\t0\t1\n"
    assert opened("tntp flow", flows).periods[0].volume.tolist() == [0, 1e-9, 0]


@pytest.mark.parametrize(
    "content", [b"a,b\n" * 10, workbook(SAMPLES["counters"])], ids=["text", "xlsx"]
)
def test_the_sizes_of_files_add_up(monkeypatch, content):
    monkeypatch.setattr(reading, "MAX_DATA_BYTES", 200)
    assert reading.read(Source.from_bytes("one.zip", zipped({"a": content}))).formats
    with pytest.raises(LimitError, match=r"many\.zip: unpacked"):
        reading.read(Source.from_bytes("many.zip", zipped(dict.fromkeys("abcdefg", content))))


def test_sizes_that_a_tntp_file_declares_take_no_memory():
    text = SAMPLES["tntp net"].text.replace("NODES> 3", f"NODES> {10**15}")
    data = opened("tntp net", text.replace("LINKS> 3", f"LINKS> {10**15}").encode())
    assert plain(data) == plain(opened("tntp net"))
    assert "states 1,000,000,000,000,000 links and lists 3" in data.notices[0]
