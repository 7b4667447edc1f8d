"""A draft as the editor draws it. `assets/graph_editor.js` paints it on the overlay alone,
since Cytoscape takes too long to replace a town's streets after every edit."""

from dataclasses import dataclass

import numpy as np

from veilflow.components.routes.scene import Elements, Frame, Scene
from veilflow.components.routes.street_map import link_lines, link_tips, street_labels
from veilflow.core.arrays import Floats
from veilflow.core.results import amount
from veilflow.core.routes.drafts import NO_LINK, Draft

# Longer ids, such as OpenStreetMap's, would bury the map.
LONGEST_SHOWN_ID = 4


@dataclass(frozen=True, kw_only=True)
class Sheet(Scene):
    """`counts` is each link's count as text, and `names` each junction's id; either may be ""."""

    width: float
    counts: list[str]
    one_way: list[int]
    names: list[str]
    gates: list[int]


def sheet(draft: Draft, frame: Frame, volume: Floats) -> Sheet:
    network, xy = draft.network, frame.to_scene(draft.xy)
    chords = np.hypot(*(xy[network.head] - xy[network.tail]).T)
    width = street_width(chords)
    lines = link_lines(network, frame, np.full(len(chords), width))
    # Two unseen corners tell the browser what to fit: all the sheet, until much of it is drawn on.
    corners = Elements()
    is_sparse = not len(xy) or np.ptp(xy, axis=0).max() < Frame.SPAN / 2
    shown = np.vstack([xy, [(0, 0), (Frame.SPAN, -Frame.SPAN)]]) if is_sparse else xy
    for number, (x, y) in enumerate((shown.min(axis=0), shown.max(axis=0))):
        corners.node(number, x, y, "junction")
    return Sheet(
        elements=corners.all,
        caption="",
        busiest=0,
        frame=[*frame.origin, frame.scale],
        lines=lines,
        symbols=list(network.links),
        junctions=xy.round(2).ravel().tolist(),
        tips=link_tips(network, volume),
        tails=network.tail.tolist(),
        heads=network.head.tolist(),
        labels=street_labels(network, lines, chords),
        width=width,
        counts=[amount(count) if count >= 0 else "" for count in volume.tolist()],
        one_way=np.flatnonzero(draft.opposite == NO_LINK).tolist(),
        names=[name if len(name) <= LONGEST_SHOWN_ID else "" for name in network.junctions],
        gates=np.flatnonzero(draft.gates).tolist(),
    )


def street_width(chords: Floats) -> float:
    return float(np.clip(0.12 * np.median(chords), 2, 8)) if len(chords) else 8
