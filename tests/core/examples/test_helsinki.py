import gzip
import subprocess
import sys
from importlib.resources import files

import numpy as np
from pyproj import Proj

from veilflow.core.examples.build_helsinki import street_file, through_streets
from veilflow.core.examples.helsinki import STREET_FILE, helsinki, helsinki_streets


def test_traffic_follows_the_main_streets_and_reaches_nearly_all():
    data = helsinki()
    trips, streets = data.sequences, np.array(data.network.streets)
    assert (trips.total, trips.names, data.simulated) == (20_000, data.network.links, True)
    share = np.bincount(trips.symbols, np.repeat(trips.weights, trips.lengths), len(streets))
    share /= trips.total
    assert 0.15 < share.max() < 0.3
    assert (share > 0).mean() > 0.95
    for street in ("Mannerheimintie", "Kaivokatu", "Pohjoisesplanadi", "Unioninkatu"):
        assert share[streets == street].max() > 0.1


def test_the_map_lies_in_helsinki_and_credits_its_source():
    data = helsinki()
    longitude, latitude = Proj(data.network.crs)(*data.network.xy.T, inverse=True)
    assert 24.93 < longitude.min() < longitude.max() < 24.96
    assert 60.16 < latitude.min() < latitude.max() < 60.18
    assert "© OpenStreetMap contributors, ODbL" in data.about


def test_the_file_is_what_the_builder_writes_and_has_no_stubs():
    shipped = (files("veilflow.core.examples") / STREET_FILE).read_bytes()
    rebuilt = street_file(through_streets(helsinki_streets()))
    assert gzip.decompress(rebuilt) == gzip.decompress(shipped)


def test_the_first_screen_imports_no_heavy_library():
    script = (
        "import sys; from veilflow.core.examples.helsinki import helsinki; helsinki();"
        "print(sorted({'osmium', 'pandas', 'pyproj'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
