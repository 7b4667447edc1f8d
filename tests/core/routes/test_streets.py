from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.routes.streets import Line, build_map, keep_links, merge_chains

XY = np.random.default_rng(0).uniform(0, 1000, (12, 2))
NAMES = [str(point) for point in range(len(XY))]
DRAWINGS = st.lists(
    st.tuples(
        st.lists(st.integers(0, len(XY) - 1), min_size=2, max_size=4, unique=True),
        st.sampled_from("AB"),
        st.sampled_from([0, 36]),
    ),
    min_size=1,
    max_size=7,
)


def build(drawing):
    lines = [
        Line(id=str(number), points=points, street=street, forward=36, backward=backward)
        for number, (points, street, backward) in enumerate(drawing)
    ]
    return build_map(lines, XY, NAMES, crs="local").network


def segments(network):
    return Counter(
        (network.streets[link], *start, *end)
        for link in range(len(network.links))
        for start, end in pairwise(network.polyline(link).tolist())
    )


@given(DRAWINGS)
def test_cutting_and_merging_keep_every_directed_segment_and_its_time(drawing):
    expected = Counter(
        (street, *XY[a], *XY[b])
        for points, street, backward in drawing
        for path in ([points, points[::-1]] if backward else [points])
        for a, b in pairwise(path)
    )
    metres = sum(np.hypot(x - u, y - v) for _, x, y, u, v in expected.elements())
    for network in (build(drawing), merge_chains(build(drawing))):
        assert segments(network) == expected
        assert network.seconds.sum() == pytest.approx(metres / 10)
        assert len(set(network.links)) == len(network.links)


def test_a_ring_that_meets_nothing_survives_merging():
    ring = build([([0, 1], "A", 0), ([1, 2], "A", 0), ([2, 0], "A", 0)])
    assert segments(merge_chains(ring)) == segments(ring)


def test_dropping_a_side_street_lets_the_main_street_merge():
    network = build([([0, 1, 2], "A", 0), ([1, 3], "B", 36)])
    assert len(merge_chains(network).links) == 4
    main = merge_chains(keep_links(network, np.array(network.streets) == "A"))
    assert (main.links, main.junctions) == (("0#0",), ("0", "2"))
