import os
import signal
import subprocess
import sys

import pytest

import veilflow
from veilflow.core.errors import InputError
from veilflow.core.formats.saving import write_files

from reliability.samples import opened

# The system ends the process, with no chance to tidy up, once it has written 1,000 bytes.
KILLED = """
import pathlib, resource, signal, sys
from veilflow.core.formats.saving import write_files
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_files({pathlib.Path(sys.argv[1]): bytes(5000)})
"""
SAVES = {
    "result": lambda path: veilflow.save(veilflow.mine_itemsets(opened("baskets")), path),
    "counters": lambda path: veilflow.save_counters(opened("counters"), path),
    "network": lambda path: veilflow.save_network(opened("network"), path),
    "release": lambda path: veilflow.save_release(
        opened("release").release, path, key=path.with_name("key.json")
    ),
}


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.csv").write_bytes(b"earlier")
    return tmp_path / "out.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="elsewhere a hidden draft stays")
def test_a_killed_process_leaves_only_the_earlier_file(earlier):
    ended = subprocess.run([sys.executable, "-B", "-c", KILLED, earlier], check=False)
    assert ended.returncode == -signal.SIGXFSZ
    assert contents(earlier.parent) == {"out.csv": b"earlier"}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
@pytest.mark.parametrize("unnamed", [True, False])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_save_leaves_only_the_earlier_file(
    earlier, monkeypatch, save, unnamed, fault
):
    def fail(_):
        raise fault

    if not unnamed:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(InputError if isinstance(fault, OSError) else KeyboardInterrupt):
            save(earlier)
    assert contents(earlier.parent) == {"out.csv": b"earlier"}
    save(earlier)
    assert earlier.read_bytes() != b"earlier"


def test_a_key_is_not_left_without_its_release(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_files({tmp_path / "key.json": b"key", tmp_path / "no" / "release.csv": b"release"})
    assert contents(tmp_path) == {}


def test_a_private_file_stays_private_when_it_is_replaced(earlier):
    earlier.chmod(0o600)
    write_files({earlier: b"later"})
    assert (earlier.read_bytes(), earlier.stat().st_mode & 0o777) == (b"later", 0o600)
