"""The one table that says which module reads a file.

To add a format, write a module with `recognise` and `read`, list it here and in `FORMAT`, and take
its description out of `lookalikes`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from veilflow.core.errors import ParameterError
from veilflow.core.formats import (
    baskets,
    clickstream,
    count_table,
    counter_file,
    geojson,
    gmns,
    journeys,
    long_tables,
    network_file,
    node_table,
    one_hot,
    osm,
    release_file,
    spmf,
    sumo_counts,
    sumo_network,
    sumo_routes,
    tntp,
    utdf,
)
from veilflow.core.formats.assembly import joined_sequences
from veilflow.core.formats.column_options import NO_COLUMN
from veilflow.core.formats.logs import layouts as log_layouts
from veilflow.core.formats.lookalikes import foreign_format, foreign_table
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import check_cells


@dataclass(frozen=True)
class Format:
    """`read` gets all the files in this format at once, as they may refer to each other."""

    recognise: Callable[[Source], bool]
    read: Callable[[Sequence[Source], ReadOptions], Parts]


def _plain_text(recognise: Callable[[Source], bool]) -> Callable[[Source], bool]:
    """For formats with no signature of their own, which other formats' files could pass for."""
    return lambda source: foreign_format(source) is None and recognise(source)


def _one_by_one(
    read: Callable[[Source, ReadOptions], Parts],
) -> Callable[[Sequence[Source], ReadOptions], Parts]:
    """For formats whose files each hold whole paths or baskets."""

    def read_all(sources: Sequence[Source], options: ReadOptions) -> Parts:
        parts = [read(source, options) for source in sources]
        for source, part in zip(sources, parts, strict=True):
            check_cells(source, part.sequences.names if part.sequences else ())
        sequences = joined_sequences([p.sequences for p in parts if p.sequences is not None])
        return Parts(sequences=sequences, accounts=[one for p in parts for one in p.accounts])

    return read_all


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
    "tntp": Format(tntp.recognise, tntp.read),
    "utdf": Format(utdf.recognise, utdf.read),
    "log": Format(log_layouts.recognise, log_layouts.read),
    "gmns": Format(_plain_text(gmns.recognise), gmns.read),
    "clickstream": Format(_plain_text(clickstream.recognise), clickstream.read),
    "counters": Format(_plain_text(counter_file.recognise), counter_file.read),
    "journeys": Format(_plain_text(journeys.JOURNEYS.recognise), _one_by_one(journeys.read)),
    "link-counts": Format(_plain_text(count_table.recognise), count_table.read),
    "nodes": Format(_plain_text(node_table.recognise), node_table.read),
    "spmf": Format(_plain_text(spmf.recognise), _one_by_one(spmf.read)),
    "one-hot": Format(_plain_text(one_hot.recognise), _one_by_one(one_hot.read)),
    "orders": Format(_plain_text(long_tables.ORDERS.recognise), long_tables.read_orders),
    "events": Format(_plain_text(long_tables.EVENTS.recognise), long_tables.read_events),
    FALLBACK: Format(
        _plain_text(lambda source: foreign_table(source) is None), _one_by_one(baskets.read)
    ),
}


# The formats whose columns can be given roles, in the order in which they are tried.
LAYOUTS = {
    "counters": counter_file.COUNTERS,
    "journeys": journeys.JOURNEYS,
    "orders": long_tables.ORDERS,
    "events": long_tables.EVENTS,
    "one-hot": one_hot.ONE_HOT,
}


def format_of(source: Source, options: ReadOptions) -> str | None:
    """The format that the content shows, or else the one that the given columns belong to."""
    found = next((name for name, format in FORMATS.items() if format.recognise(source)), None)
    if options.log_format and found in (None, FALLBACK, *LAYOUTS):
        return "log"
    roles = {role for role, name in options.columns.items() if name != NO_COLUMN}
    if (
        not roles
        or found not in (None, FALLBACK, "link-counts", *LAYOUTS)
        or foreign_format(source)
    ):
        return found
    possible = [name for name, layout in LAYOUTS.items() if roles <= layout.roles.keys()]
    if not possible:
        given = " and ".join(f"{role}_column" for role in sorted(roles))
        raise ParameterError(f"No format has {given} together.")
    if found in possible:
        return found
    if "one-hot" in possible and one_hot.recognise(source, options):
        return "one-hot"
    fitting = (n for n in possible if n != "one-hot" and LAYOUTS[n].find(source, options))
    return next(fitting, possible[0])
