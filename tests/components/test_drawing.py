import numpy as np
import pytest
from scipy.spatial.distance import pdist

import veilflow
from veilflow.components.markup import tag
from veilflow.components.routes.drawing import scene_of
from veilflow.components.routes.placement import spread_out
from veilflow.core.formats.sources import Source
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import describe

TOWN = Network(
    junctions=tuple("ABCDE"),
    links=("ab", "bc", "cd", "de", "ba"),
    tail=np.array([0, 1, 2, 3, 1]),
    head=np.array([1, 2, 3, 4, 0]),
    xy=np.array([[0.0, 0], [1, 0], [2, 0], [2, 1], [2, 2]]),
    streets=("Main Street", "Main Street", "Mill Lane", "", "Main Street"),
)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("ab bc", "Main Street (eastbound)"),
        ("ba", "Main Street (westbound)"),
        ("ba ab bc", "Main Street (westbound) → Main Street (eastbound)"),
        ("ba ab bc cd", "Main Street → Main Street → Mill Lane"),
        ("ab bc cd de", "Main Street → Mill Lane → de"),
        ("ab cd", "Main Street (eastbound) … Mill Lane (northbound)"),
    ],
)
def test_routes_read_as_streets_with_their_gaps(pattern, words):
    assert describe(pattern.split(), TOWN) == words


def test_markup_keeps_text_as_text():
    assert tag("p.a", "<b>", tag("i", "&"), title='"') == (
        '<p class="a" title="&#34;">&lt;b&gt;<i>&amp;</i></p>'
    )


def parts(scene, kind):
    return [element for element in scene.elements if element["data"]["kind"] == kind]


def test_a_small_automaton_has_labelled_transitions_and_marked_gates():
    scene = scene_of(veilflow.example("figure1"))
    labels = {step["data"]["label"] for step in parts(scene, "step")}
    assert labels == {"a  31.4%", "b  34.8%", "a  53.2%", "b  46.8%", "a  54%", "b  46%"}
    assert [len(parts(scene, kind)) for kind in ("state", "entry", "exit")] == [3, 1, 1]


def test_the_labels_of_pages_never_overlap(real_data):
    scene = scene_of(veilflow.read(real_data / "logs/nasa_jul95_common.log.gz"))
    pages = parts(scene, "page")
    x, y = (np.array([page["position"][axis] for page in pages]) for axis in "xy")
    width = np.array([page["data"]["width"] for page in pages])
    touching = (abs(x - x[:, None]) < (width + width[:, None]) / 2) & (abs(y - y[:, None]) < 26)
    assert touching.sum() == len(pages) == 30
    assert "30 of 352" in scene.caption


@pytest.mark.parametrize("side", [8, 40])
def test_a_grid_without_coordinates_is_laid_out_as_a_grid(side):
    number = np.arange(side * side).reshape(side, side)
    source, target = np.append(number[:-1], number[:, :-1]), np.append(number[1:], number[:, 1:])
    true = np.column_stack(np.divmod(number.ravel(), side))
    assert np.corrcoef(pdist(spread_out(source, target, side * side)), pdist(true))[0, 1] > 0.98


@pytest.mark.parametrize(
    "rows",
    [
        "from,to,count\n,a,1\na,,1",
        "from,to,count\n,a,1\na,a,1\na,,1\n,b,1\nb,,1",
        "from,to,symbol,count\n,0,,1\n0,0,a,1\n0,,,1",
        "from,to,symbol,count\n" + "".join(f"{n},{n + 1},s{n},5\n" for n in range(60)),
    ],
)
def test_odd_shapes_get_distinct_finite_positions(rows):
    scene = scene_of(veilflow.read(Source.from_bytes("odd.csv", rows.encode())))
    spots = [tuple(one["position"].values()) for one in scene.elements if "position" in one]
    assert np.isfinite(spots).all()
    assert len(set(spots)) == len(spots) > 2
