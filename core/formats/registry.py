"""The one table that says which module reads a file.

To add a format, write a module with `recognise` and `read`, list it here and in `FORMAT`, and take
its description out of `lookalikes`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from veilflow.core.formats import (
    access_log,
    baskets,
    count_table,
    counter_file,
    geojson,
    gmns,
    network_file,
    node_table,
    osm,
    release_file,
    spmf,
    sumo_counts,
    sumo_network,
    sumo_routes,
    tntp,
    utdf,
)
from veilflow.core.formats.lookalikes import foreign_format, foreign_table
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source


@dataclass(frozen=True)
class Format:
    """`read` gets all the files in this format at once, as they may refer to each other."""

    recognise: Callable[[Source], bool]
    read: Callable[[Sequence[Source], ReadOptions], Parts]


def _plain_text(recognise: Callable[[Source], bool]) -> Callable[[Source], bool]:
    """For formats with no signature of their own, which other formats' files could pass for."""
    return lambda source: foreign_format(source) is None and recognise(source)


def _read_release(sources: Sequence[Source], options: ReadOptions) -> Parts:
    return Parts(release=release_file.read_release(sources))


FALLBACK = "baskets"
MAPS = {"network", "sumo-network", "osm", "geojson", "tntp", "gmns", "utdf", "nodes"}
# The first that recognises a file reads it.
FORMATS = {
    "release": Format(release_file.recognise, _read_release),
    "network": Format(network_file.recognise, network_file.read),
    "sumo-network": Format(sumo_network.recognise, sumo_network.read),
    "sumo-routes": Format(sumo_routes.recognise, sumo_routes.read),
    "sumo-counts": Format(sumo_counts.recognise, sumo_counts.read),
    "osm": Format(osm.recognise, osm.read),
    "geojson": Format(geojson.recognise, geojson.read),
    "utdf": Format(utdf.recognise, utdf.read),
    "tntp": Format(tntp.recognise, tntp.read),
    "log": Format(access_log.recognise, access_log.read),
    "gmns": Format(_plain_text(gmns.recognise), gmns.read),
    "counters": Format(_plain_text(counter_file.recognise), counter_file.read),
    "link-counts": Format(_plain_text(count_table.recognise), count_table.read),
    "nodes": Format(_plain_text(node_table.recognise), node_table.read),
    "spmf": Format(_plain_text(spmf.recognise), spmf.read),
    FALLBACK: Format(_plain_text(lambda source: foreign_table(source) is None), baskets.read),
}


def format_of(source: Source) -> str | None:
    return next((name for name, format in FORMATS.items() if format.recognise(source)), None)
