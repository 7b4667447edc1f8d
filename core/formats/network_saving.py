"""Write the network file that `network_file` describes and reads."""

import json
from pathlib import Path

import numpy as np

from veilflow.core.analysis.networks import counted_network
from veilflow.core.arrays import Floats, Ints
from veilflow.core.dataset import Dataset
from veilflow.core.formats.network_file import COUNTS, FORMAT_NAME, VERSION
from veilflow.core.formats.saving import FilePath, write_files


def save_network(data: Dataset, path: FilePath) -> None:
    """Write the network and its counts as a file that `read` opens. Trips become counts."""
    write_files({Path(path): network_bytes(data)})


def network_bytes(data: Dataset) -> bytes:
    network, periods = counted_network(data)
    junctions, links = np.array(network.junctions, object), np.array(network.links, object)

    def named(turns: Ints | None) -> object:
        return None if turns is None else links[turns].tolist()

    stored = {
        "format": FORMAT_NAME,
        "version": VERSION,
        "about": data.about or None,
        "simulated": data.simulated or None,
        "crs": network.crs,
        "junctions": {
            "id": network.junctions,
            "xy": _listed(network.xy),
            "gate": None if network.zones is None else network.zones.tolist(),
        },
        "links": {
            "id": network.links,
            "from": junctions[network.tail].tolist(),
            "to": junctions[network.head].tolist(),
            "street": network.streets,
            "seconds": _listed(network.seconds),
            "bends": None if network.bends is None else list(map(_listed, network.bends)),
        },
        "turns": named(network.turns),
        "periods": [
            {"period": counts.period, "turns": named(counts.turns)}
            | {kind: _listed(getattr(counts, kind)) for kind in COUNTS}
            for counts in periods
        ],
    }
    return (_laid_out(stored, "\n") + "\n").encode()


def _listed(numbers: Floats | None) -> object:
    if numbers is None:
        return None
    return np.where(np.isnan(numbers), np.array(None), numbers.astype(float)).tolist()


def _laid_out(value: object, margin: str) -> str:
    """A line for each column, and none for a column that the network does not have."""
    inner = margin + "  "
    if isinstance(value, dict):
        given = ((key, part) for key, part in value.items() if part is not None)
        lines = (f'{inner}"{key}": {_laid_out(part, inner)}' for key, part in given)
        return "{" + ",".join(lines) + margin + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + ",".join(inner + _laid_out(part, inner) for part in value) + margin + "]"
    return json.dumps(value)
