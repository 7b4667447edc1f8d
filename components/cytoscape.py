"""An empty Cytoscape that fills its parent. A page's script styles it and sets its viewport."""

from typing import Any

import dash_cytoscape as cyto


def empty_graph(id: str, *, zooms: tuple[float, float], draggable: bool) -> Any:
    return cyto.Cytoscape(
        id=id,
        elements=[],
        stylesheet=[],
        layout={"name": "preset", "fit": False},
        style={"position": "absolute", "inset": 0, "width": "100%", "height": "100%"},
        autoRefreshLayout=False,
        autoungrabify=not draggable,
        autounselectify=True,
        minZoom=zooms[0],
        maxZoom=zooms[1],
    )
