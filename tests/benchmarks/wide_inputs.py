"""A generated file in each format, of any size. Each maker gives the files' contents by name."""

import io
import json
import math

import numpy as np
import pandas as pd

import veilflow
from veilflow.core.formats.network_saving import network_bytes
from veilflow.core.formats.release_file import release_bytes
from veilflow.core.formats.sources import Source


def opened(files):
    return veilflow.read(*(Source.from_bytes(name, content) for name, content in files.items()))


def _lines(name, head, rows, foot=""):
    return {name: f"{head}{''.join(row + chr(10) for row in rows)}{foot}".encode()}


def _pages(size, among=5000):
    """A few pages take most of the visits."""
    return (among * np.random.default_rng(size).random(size) ** 3).astype(int).tolist()


def _paths(size, name="/page/{}"):
    pages = list(map(name.format, _pages(8 * size)))
    return (pages[8 * row : 8 * row + 2 + row % 7] for row in range(size))


def events(size, spelled=lambda stamp: stamp):
    stamps = (np.datetime64("2024-05-13T00:00:00") + 3 * np.arange(size)).astype(str).tolist()
    rows = (f"c{n // 7},/page/{p},{spelled(stamps[n])}" for n, p in enumerate(_pages(size)))
    return _lines("events.csv", "case,activity,time\n", rows)


def events_with_local_dates(size):
    return events(size, lambda stamp: f"{stamp[8:10]}/{stamp[5:7]}/{stamp[:4]} {stamp[11:]}")


def orders(size, item="item {}", ending=""):
    rows = (f"{n // 9},{item.format(p)},{1 + n % 12}{ending}" for n, p in enumerate(_pages(size)))
    return _lines("orders.csv", f"invoice,item,quantity{ending}\n", rows)


def untidy_orders(size):
    """Quoted cells, a comma that ends each row, and a note below."""
    (text,) = orders(size, '"item {}, red"', ",").values()
    return {"orders.csv": text + b"Source: the till\n"}


def parquet(size):
    return {"events.parquet": pd.read_csv(io.BytesIO(*events(size).values())).to_parquet()}


def workbook(size):
    content = io.BytesIO()
    frame = pd.read_csv(io.BytesIO(*orders(size).values()))
    frame.to_excel(content, index=False, engine="xlsxwriter")
    return {"orders.xlsx": content.getvalue()}


def one_hot(size):
    cells = np.full((size, 100), ord(","), np.uint8)
    cells[:, ::2] = ord("0") + (np.random.default_rng(0).random((size, 50)) < 0.1)
    cells[:, -1] = ord("\n")
    return {"hot.csv": ",".join(f"item {n}" for n in range(50)).encode() + b"\n" + cells.tobytes()}


def journeys(size):
    rows = (f"{' > '.join(path)},{1 + n % 40}" for n, path in enumerate(_paths(size)))
    return _lines("journeys.csv", "path,count\n", rows)


def baskets(size):
    return _lines("baskets.csv", "", map(",".join, _paths(size, "item {}")))


def quoted_baskets(size):
    return _lines("baskets.csv", "", map(",".join, _paths(size, '"item {}, red"')))


def spmf(size):
    return _lines("spmf.txt", "", ("".join(path) + "-2" for path in _paths(size, "{} -1 ")))


def _moves(size):
    return ((n // 10, p, 10 + n % 500) for n, p in enumerate(_pages(size, size // 10)))


def clickstream(size):
    return _lines("clicks.tsv", "", (f"P_{a}\tP_{b}\tlink\t{n}" for a, b, n in _moves(size)))


def counters(size):
    return _lines("pages.csv", "from,to,count\n", (f"/{a},/{b},{n}" for a, b, n in _moves(size)))


def counters_with_symbols(size):
    rows = (f"{a},{b},s{b},{n}" for a, b, n in _moves(size))
    return _lines("states.csv", "from,to,symbol,count\n,0,,10\n", rows)


def release(size):
    data = opened(one_hot(size))
    return {"release.csv": release_bytes(veilflow.randomize(data, epsilon=1))}


def _town(links):
    """A grid of two-way streets 100 m long: positions by junction, and each link's ends."""
    side = round(math.sqrt(links) / 2 + 0.5)
    places = {
        1 + y * side + x: (round(24 + x / 556, 6), round(60 + y / 1112, 6))
        for y in range(side)
        for x in range(side)
    }
    ahead = [(a, a + 1) for a in places if a % side] + [(a - side, a) for a in places if a > side]
    return places, [*ahead, *((b, a) for a, b in ahead)]


def tntp(size):
    places, links = _town(size)
    head = f"<NUMBER OF LINKS> {len(links)}\n<FIRST THRU NODE> 1\n<END OF METADATA>\n"
    return (
        _lines("t_net.tntp", head, (f"\t{a}\t{b}\t900\t1\t0.5\t;" for a, b in links))
        | _lines("t_flow.tntp", "From\tTo\tVolume\tCost\n", (f"{a}\t{b}\t70\t1" for a, b in links))
        | _lines("t_node.tntp", "Node\tX\tY\n", (f"{n}\t{x}\t{y}" for n, (x, y) in places.items()))
    )


def gmns(size):
    places, links = _town(size)
    head = "link_id,from_node_id,to_node_id,directed,free_speed,volume\n"
    nodes = (f"{n},{x},{y}" for n, (x, y) in places.items())
    return _lines("link.csv", head, (f"{a}-{b},{a},{b},true,50,70" for a, b in links)) | _lines(
        "node.csv", "node_id,x_coord,y_coord\n", nodes
    )


def utdf(size):
    """Signals along one road."""
    signals = range(2, size + 2)
    nodes = "".join(f"{n},{int(n not in signals)},{400 * n},0,0\n" for n in range(1, size + 3))
    links = "".join(f"Up ID,{n},{n - 1},{n + 1}\nTime,{n},9,9\n" for n in signals)
    lanes = (
        f"Up Node,{n},{n - 1},{n + 1}\nDest Node,{n},{n + 1},{n - 1}\nVolume,{n},70,60"
        for n in signals
    )
    head = (
        f"[Network]\nRECORDNAME,DATA\nMetric,0\n[Nodes]\nINTID,TYPE,X,Y,Z\n{nodes}"
        f"[Links]\nRECORDNAME,INTID,EB,WB\n{links}[Lanes]\nRECORDNAME,INTID,EBT,WBT\n"
    )
    return _lines("UTDF.csv", head, lanes)


def sumo_network(size):
    places, links = _town(size)
    rows = [
        *(
            f'<edge id="{a}-{b}" from="{a}" to="{b}"><lane speed="14" length="100"/></edge>'
            f'<connection from="{a}-{b}" to="{b}-{a}"/>'
            for a, b in links
        ),
        *(f'<junction id="{n}" x="{x}" y="{y}"/>' for n, (x, y) in places.items()),
    ]
    return _lines("t.net.xml", "<net>\n", rows, "</net>")


def sumo_routes(size):
    rows = (
        f'<vehicle id="v{n}" depart="{n}"><route edges="{" ".join(path)}"/></vehicle>'
        for n, path in enumerate(_paths(size, "e{}"))
    )
    return _lines("t.rou.xml", "<routes>\n", rows, "</routes>")


def sumo_counts(size):
    edges = "".join(f'<edge id="{a}-{b}" entered="70"/>\n' for a, b in _town(size)[1])
    hours = (
        f'<interval begin="{h}:00:00" end="{h + 1}:00:00">{edges}</interval>' for h in range(4)
    )
    return sumo_network(size) | _lines("counts.xml", "<data>\n", hours, "</data>")


def osm(size):
    places, links = _town(size)
    rows = [
        *(f'<node id="{n}" lon="{x}" lat="{y}"/>' for n, (x, y) in places.items()),
        *(
            f'<way id="{n}"><nd ref="{a}"/><nd ref="{b}"/><tag k="highway" v="residential"/></way>'
            for n, (a, b) in enumerate(links[: len(links) // 2], 1)
        ),
    ]
    return _lines("t.osm", '<osm version="0.6">\n', rows, "</osm>")


def geojson(size):
    places, links = _town(size)
    features = [
        {
            "type": "Feature",
            "properties": {"id": n, "name": f"Street {n // 20}", "aadt": 70},
            "geometry": {"type": "LineString", "coordinates": [places[a], places[b]]},
        }
        for n, (a, b) in enumerate(links[: len(links) // 2])
    ]
    return {"t.geojson": json.dumps({"type": "FeatureCollection", "features": features}).encode()}


def network(size):
    data = opened(gmns(size))
    return {"town.json": network_bytes(data)}


def link_counts(size):
    rows = (f"{a}-{b},{hour}:00,70" for hour in range(4) for a, b in _town(size)[1])
    return network(size) | _lines("counts.csv", "link,time,count\n", rows)


def counts_at_points(size):
    rows = (f"{x + 0.0009:.6f},{y},70" for x, y in list(_town(size)[0].values())[::3])
    return network(size) | _lines("stations.csv", "lon,lat,aadt\n", rows)
