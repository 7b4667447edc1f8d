"""A network as a map, with width and colour by traffic."""

import math
from itertools import pairwise

import numpy as np

from veilflow.components.routes.scene import Elements, Frame, Scene
from veilflow.core.arrays import Floats
from veilflow.core.results import amount
from veilflow.core.routes.gates import link_points
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import with_heading

MOST_LINKS = 2_000
MOST_LABELS = 400
# Gates are marked from this share of all trips up, and no more than so many of each kind.
_GATE_SHARE, _MOST_GATES = 0.005, 40


def frame_around(network: Network) -> Frame:
    assert network.xy is not None
    used = np.union1d(network.tail, network.head)
    return Frame.around(network.xy[used] if len(used) else network.xy)


def street_map(
    network: Network, traffic: Floats, entries: Floats, exits: Floats, caption: str = ""
) -> Scene:
    """`traffic` is for each link, and `entries` and `exits` for each junction, in trips.

    NaN is traffic that is not known.
    """
    assert network.xy is not None
    counts, traffic = traffic, np.nan_to_num(traffic)
    if not network.links:
        return Scene(elements=[], caption="There are no streets yet.", busiest=0)
    frame = frame_around(network)
    xy = frame.to_scene(network.xy)
    chords = np.hypot(*(xy[network.head] - xy[network.tail]).T)
    widest = float(np.clip(0.35 * np.median(chords), 3, 11))
    busiest = max(float(traffic.max()), 1e-12)
    widths = widest * (0.12 + 0.88 * np.sqrt(traffic / busiest))
    lines = link_lines(network, frame, widths)

    elements = Elements()
    drawn = np.argsort(traffic, kind="stable")[-MOST_LINKS:]
    for junction in np.union1d(network.tail[drawn], network.head[drawn]).tolist():
        elements.node(junction, xy[junction, 0], xy[junction, 1], "junction")
    for link in drawn.tolist():
        tail, head = int(network.tail[link]), int(network.head[link])
        elements.edge(
            tail,
            head,
            "street" if chords[link] > 1e-6 else "loop",
            traffic[link] / busiest,
            symbol=network.links[link],
            width=round(widths[link], 2),
            **_segments(lines[link], xy[tail], xy[head]),
        )
    for kind, trips, shift in (("entry", entries, -1), ("exit", exits, 1)):
        for junction in np.argsort(-trips, kind="stable")[:_MOST_GATES].tolist():
            if (share := trips[junction] / max(trips.sum(), 1e-12)) >= _GATE_SHARE:
                size = min(9 + 30 * math.sqrt(share), 22)
                place = min(network.streets_at[junction], default=network.junctions[junction])
                x, y = xy[junction]
                elements.gate(
                    kind, x + 0.55 * shift * size, y, trips=trips[junction], size=size, place=place
                )

    if len(drawn) < len(traffic):
        caption += f" Traffic is drawn on the busiest {len(drawn):,} of {len(traffic):,} links."
        caption += " All are mined."
    return Scene(
        elements=elements.all,
        caption=caption.strip(),
        busiest=busiest,
        frame=[*frame.origin, frame.scale],
        lines=lines,
        symbols=list(network.links),
        junctions=np.nan_to_num(xy).round(2).ravel().tolist(),
        tips=link_tips(network, counts),
        tails=network.tail.tolist(),
        heads=network.head.tolist(),
        labels=street_labels(network, lines, traffic * chords + chords),
    )


def link_tips(network: Network, counts: Floats) -> list[str]:
    return [
        f"{with_heading([link], network)}: {amount(count) if count >= 0 else 'not known'}"
        for link, count in enumerate(counts.tolist())
    ]


def link_lines(network: Network, frame: Frame, widths: Floats) -> list[list[float]]:
    """Each link's points as x, y, x, y…; the two sides of a two-way street lie side by side."""
    assert network.xy is not None
    if not network.links:
        return []
    links, size = len(network.links), len(network.junctions)
    points, offsets = link_points(network)
    first, last = offsets[:-1], offsets[1:] - 1
    points = frame.to_scene(points)

    owner, place = np.repeat(np.arange(links), np.diff(offsets)), np.arange(len(points))
    ahead = points[np.minimum(place + 1, last[owner])] - points[np.maximum(place - 1, first[owner])]
    right = ahead[:, ::-1] * [-1, 1] / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
    two_way = np.isin(network.tail * size + network.head, network.head * size + network.tail)
    flat = (points + right * (two_way * (widths / 2 + 0.15))[owner, None]).round(2).ravel().tolist()
    return [flat[2 * start : 2 * end] for start, end in pairwise(offsets.tolist())]


def _segments(line: list[float], tail: Floats, head: Floats) -> dict[str, str]:
    """A line in Cytoscape's terms: how far along and how far beside the chord each bend lies."""
    start, chord = complex(*tail), complex(*(head - tail))
    points = [complex(x, y) for x, y in zip(line[::2], line[1::2], strict=True)]
    if abs(chord) <= 1e-6:
        return {}
    bends = [(point - start) / chord for point in points[1:-1] or [sum(points) / 2]]
    leave, arrive = points[0] - start, points[-1] - start - chord
    return {
        "along": " ".join(f"{bend.real:.4f}" for bend in bends),
        "beside": " ".join(f"{bend.imag * abs(chord):.2f}" for bend in bends),
        "leave": f"{leave.real:.2f}px {leave.imag:.2f}px",
        "arrive": f"{arrive.real:.2f}px {arrive.imag:.2f}px",
    }


def street_labels(
    network: Network, lines: list[list[float]], weight: Floats
) -> list[tuple[str, float, float, float]]:
    """One name for each street, at the middle of its weightiest link."""
    labels: dict[str, tuple[str, float, float, float]] = {}
    for link in np.argsort(-weight, kind="stable").tolist() if network.streets else ():
        street = network.streets[link] if network.streets else ""
        if street and street not in labels and len(labels) < MOST_LABELS:
            x0, y0, *_, x1, y1 = lines[link]
            angle = (math.atan2(y1 - y0, x1 - x0) + math.pi / 2) % math.pi - math.pi / 2
            labels[street] = (street, (x0 + x1) / 2, (y0 + y1) / 2, round(angle, 3))
    return list(labels.values())
