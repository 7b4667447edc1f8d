"""Road files from text, and what was read from them by name."""

import math

from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source


def opened(*texts, **named):
    """Unnamed texts become file0, file1... A keyword such as `link_csv` becomes link.csv."""
    files = {f"file{number}": text for number, text in enumerate(texts)}
    files |= {name.replace("_", "."): text for name, text in named.items()}
    return read(*(Source.from_bytes(name, text.encode()) for name, text in files.items()))


def known(data, kind="volume", period=0):
    """The counts of one kind that are not NaN, by link, junction or turn."""
    network, counts = data.network, data.periods[period]
    if kind.startswith("turn"):
        names = [tuple(network.links[link] for link in turn) for turn in counts.turns]
    else:
        names = network.junctions if kind in ("entries", "exits") else network.links
    pairs = zip(names, getattr(counts, kind).tolist(), strict=True)
    return {name: value for name, value in pairs if not math.isnan(value)}


def turns(network):
    return {tuple(network.links[link] for link in turn) for turn in network.allowed_turns}


def zones(network):
    return {
        junction for junction, zone in zip(network.junctions, network.zones, strict=True) if zone
    }


def labels(data):
    return [counts.period for counts in data.periods]


def said(data):
    return "\n".join(data.notices)
