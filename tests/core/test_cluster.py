"""A real scheduler on this machine's loopback address, with two worker processes."""

import gzip
import os
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core import cluster
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats.logs.counting import count_logs
from veilflow.core.formats.parameters import check_options
from veilflow.core.progress import watching

from oracles.awkward_logs import awkward_logs, counter_rows, summary
from oracles.sessions import line

distributed = pytest.importorskip("distributed")
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, {}
        self.file = ["--scheduler-file", str(folder / "scheduler.json")]
        self.start("scheduler", "--port", "0")
        self.client = distributed.Client(scheduler_file=self.file[1], set_as_default=False)
        stack.enter_context(self.client)
        self.address = self.client.scheduler.address

    def start(self, role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOCAL, *self.file, *flags]
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def staff(self):
        for _ in range(2 - len(self.workers)):
            own = ["--no-nanny", "--nthreads", "1", "--local-directory", str(self.folder)]
            process = self.start("worker", *own)
            self.workers[process.pid] = process
        self.client.wait_for_workers(2, timeout=120)

    def kill_a_worker(self):
        """The one with the most results that only it holds. Returns their number."""
        holders = [at[0] for at in self.client.who_has().values() if len(at) == 1]
        victim = max(holders, key=holders.count)
        process = self.workers.pop(self.client.run(os.getpid, workers=[victim])[victim])
        process.kill()
        process.wait()
        return holders.count(victim)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        yield Dask(tmp_path_factory.mktemp("dask"), stack)


@pytest.fixture
def dask(started):
    started.staff()
    return started


def written(texts, folder):
    folder.mkdir()
    for n, text in enumerate(texts):
        (folder / f"{n}.log").write_bytes(gzip.compress(text.encode()) if n else text.encode())
    return folder


def test_a_scheduler_without_workers_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.1)
    empty = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(**empty) as idle, pytest.raises(InputError, match="no workers"):
        veilflow.read(written([line()], tmp_path / "logs"), scheduler=idle.scheduler_address)


@pytest.mark.parametrize("seed", [0, 5])
def test_results_equal_those_of_one_machine(seed, dask, tmp_path):
    texts, options = awkward_logs(seed)
    logs = written(texts, tmp_path / "logs")
    here = veilflow.read(logs, **options)
    assert summary(veilflow.read(logs, scheduler=dask.address, **options)) == summary(here)
    counted = counter_rows(count_logs, logs, scheduler=dask.address, min_count=2, **options)
    assert counted == counter_rows(veilflow.count, here, min_count=2)
    assert counted[0]


def test_the_commands_keep_sessions_whole_across_files(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [
        "".join(line(page, address=f"192.0.2.{n}", second=second) for n in range(40))
        for second, page in [(2, "/c"), (0, "/a"), (1, "/b")]
    ]
    written(texts, tmp_path / "logs")

    def run(*words):
        result = CliRunner().invoke(main, [*words, "logs", "--scheduler", dask.address])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert run("sessions").count("/a > /b > /c") == 40
    assert dask.address not in run("sessions", "--json")
    run("count", "-o", "c.csv")
    assert (tmp_path / "c.csv").read_text() == "from,to,count\n,/a,40\n/a,/b,40\n/b,/c,40\n/c,,40\n"
    run("randomize", "--epsilon", "2", "-o", "r.csv")
    release = veilflow.read("r.csv").release
    assert (release.rows, release.names) == (40, ("/a", "/b", "/c"))


def test_a_file_that_workers_cannot_see_is_named(dask, tmp_path, monkeypatch):
    logs, check = written([line()], tmp_path / "logs"), cluster.Cluster.on_each

    def without_the_file(self, work, given):
        if isinstance(given, list):
            shutil.rmtree(logs)
        return check(self, work, given)

    monkeypatch.setattr(cluster.Cluster, "on_each", without_the_file)
    with pytest.raises(InputError, match=r"0\.log: the worker tcp://127.* does not find this file"):
        veilflow.read(logs, scheduler=dask.address)


def test_what_has_no_path_is_refused_and_other_data_is_read_here(dask, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.log", line())
    with pytest.raises(InputError, match="by their paths"):
        veilflow.read(tmp_path / "a.zip", scheduler=dask.address)
    assert "this machine" in veilflow.read([["a"]], scheduler=dask.address).notices[0]


def test_an_error_on_a_worker_keeps_its_file_and_line(dask, tmp_path):
    logs = written(["ip,time,url\n::1,01/02/2024 10:00,/a\n"], tmp_path / "logs")
    with pytest.raises(InputError, match=r"0\.log, line 2: the day and month"):
        veilflow.read(logs, scheduler=dask.address)


def test_workers_keep_nothing_of_a_run_that_is_interrupted(dask, tmp_path):
    def held():
        return sum(dask.client.run(lambda dask_worker: len(dask_worker.data)).values())

    def interrupt(work, done):
        if work == "Finding robots":
            assert held()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), watching(interrupt):
        veilflow.read(written(awkward_logs(0)[0], tmp_path / "logs"), scheduler=dask.address)
    patience = time.monotonic() + 60
    while held() and time.monotonic() < patience:
        time.sleep(0.05)
    assert not held()


@pytest.mark.parametrize("stage", ["Cutting sessions", "Pooling rare steps"])
def test_killing_a_worker_midway_loses_nothing(stage, dask, tmp_path):
    logs = written(awkward_logs(0, lines=3000)[0], tmp_path / "logs")
    expected, stages, lost = counter_rows(count_logs, logs), [], []

    def kill_once(work, done):
        stages.append(work)
        if work == stage and not lost:
            # Tasks that are run again must not see what was logged meanwhile.
            with (logs / "0.log").open("a") as log:
                log.write("".join(line("/late", address=f"::{n}") for n in range(9)))
            lost.append(dask.kill_a_worker())
            stages.append("killed")

    with watching(kill_once):
        assert counter_rows(count_logs, logs, scheduler=dask.address) == expected
    assert expected[0]
    assert lost[0] > 0
    assert stages.index("Finding robots") < stages.index("killed") < len(stages) - 3


def test_an_unreachable_scheduler_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    logs = written([line()], tmp_path / "logs")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = CliRunner().invoke(main, ["sessions", str(logs), "--scheduler", address])
    assert result.exit_code == 2
    assert f"No Dask scheduler answers at {address}" in result.output


@pytest.mark.parametrize("address", ["", "127.0.0.1", "http://127.0.0.1:1", "127.0.0.1:99999", 5])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(ParameterError, match="scheduler must be an address"):
        veilflow.read([["a"]], scheduler=address)


def test_without_the_extra_the_error_says_how_to_get_it(started, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ParameterError, match=r"veilflow\[cluster\]"):
        veilflow.read([["a"]], scheduler=started.address)


def test_a_browser_cannot_set_a_scheduler(started):
    with pytest.raises(ParameterError, match="scheduler is no reading option"):
        check_options({"scheduler": started.address})
