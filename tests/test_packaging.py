"""What a user gets from the wheel, with no checkout to fall back on."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

import pytest

from browser.driver import serving

ROOT = Path(__file__).resolve().parents[1]
SHIPPED_FOLDERS = {"assets", "components", "core"}


@pytest.fixture(scope="module")
def tracked():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
    return [PurePosixPath(name) for name in listing.split("\0") if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheel(tracked, tmp_path_factory):
    copy = tmp_path_factory.mktemp("any-name")
    for path in tracked:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, copy / path)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", "dist", "."]
    subprocess.run(build, cwd=copy, check=True)
    with zipfile.ZipFile(next((copy / "dist").glob("*.whl"))) as archive:
        yield archive


def is_shipped(path):
    at_root = len(path.parts) == 1 and (path.suffix == ".py" or path.name == "py.typed")
    return at_root or path.parts[0] in SHIPPED_FOLDERS


def test_wheel_holds_the_sources_assets_and_examples_and_nothing_else(wheel, tracked):
    held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {f"veilflow/{path}" for path in tracked if is_shipped(path)}
    assert "veilflow/core/examples/helsinki.json.gz" in held


def test_mypy_sees_every_root_source(tracked):
    sources = {path.parts[0] for path in tracked if is_shipped(path)} - {"assets"}
    links = {link.name: link.resolve() for link in (ROOT / ".typing" / "veilflow").iterdir()}
    assert {name: links.get(name) for name in sources} == {name: ROOT / name for name in sources}


def test_the_wheel_serves_the_dashboard_outside_the_checkout(wheel, tmp_path):
    wheel.extractall(tmp_path)
    script = (
        "import os, veilflow.cli; assert veilflow.cli.__file__.startswith(os.getcwd()); "
        "veilflow.cli.main()"
    )
    with serving("example:helsinki", script=script, cwd=tmp_path) as address:
        page = urlopen(address).read().decode()
        assets = {path.name for path in (ROOT / "assets").iterdir()}
        assert set(re.findall(r"/assets/([\w.]+)", page)) == assets
        for name in assets:
            assert (
                urlopen(f"{address}/assets/{name}").read() == (ROOT / "assets" / name).read_bytes()
            )
