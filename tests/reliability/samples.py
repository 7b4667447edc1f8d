"""A small, clean file in each format, and what was read from a file as plain values."""

import dataclasses
import json
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import osmium

from veilflow.core.formats.public_items import read_item_list
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

from oracles.sessions import BROWSER, line


@dataclass(frozen=True)
class Sample:
    """`shape` is table, rows (no header), sections, lines, xml, json or log. `beside` names the
    samples that it is opened with, and `numbers` and `times` the headings of such columns."""

    file: str
    shape: str
    text: str
    beside: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    delimiter: str = ","


def _feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _json(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def _collection(*features):
    return _json({"type": "FeatureCollection", "features": features})


SAMPLES = {
    "counters": Sample(
        "pages.csv",
        "table",
        "from,to,count\n,/café,1200.5\n/café,/cart,40\n/café,,1160.5\n/cart,,40\n",
        numbers=("count",),
    ),
    "counters with symbols": Sample(
        "streets.csv",
        "table",
        "from,to,symbol,count\n,1,,12500\n1,2,Große Straße,12500\n2,3,Quay,2499.5\n2,,,10000.5\n"
        "3,,,2499.5\n",
        numbers=("count",),
    ),
    "turn counts": Sample(
        "turns.csv",
        "table",
        "from_link,to_link,time,count\na,b,2024-06-02 07:00,1200.5\na,c,2024-06-02 07:00,30\n"
        "a,b,2024-05-13 17:15,2400\na,c,2024-05-13 17:15,60\n",
        ("sumo network",),
        ("count",),
        ("time",),
    ),
    "link counts": Sample(
        "links.csv",
        "table",
        "link,date,hour,count\na,2024-06-02,7,1230.5\nb,2024-06-02,7,1200.5\nc,2024-06-02,7,30\n"
        "a,2024-05-13,8,2460\nb,2024-05-13,8,2400\n",
        ("sumo network",),
        ("count",),
        ("date",),
    ),
    "counts by street": Sample(
        "by_street.csv",
        "table",
        "name,direction,aadt\nGroße Straße,east,9100\nGroße Straße,west,8750.5\nQuay,north,410\n",
        ("osm",),
        ("aadt",),
    ),
    "counts at points": Sample(
        "stations.csv",
        "table",
        "lon,lat,aadt\n24.9505,60.1701,9100.5\n24.9511,60.1705,410\n",
        ("osm",),
        ("lon", "lat", "aadt"),
    ),
    "nodes": Sample(
        "nodes.csv",
        "table",
        "id,name,x,y\n1,Café,1200.5,0\n2,Market,2400,-15.25\n3,Pier,2400,3100\n",
        ("counters with symbols",),
        ("x", "y"),
    ),
    "gmns links": Sample(
        "link.csv",
        "table",
        "link_id,name,from_node_id,to_node_id,directed,free_speed,volume,geometry\n"
        'a,Große Straße,1,2,true,48.5,1230.5,"LINESTRING (24.95 60.17, 24.9505 60.1702, 24.951 '
        '60.17)"\nb,Quay,2,3,false,30,1200,\nc,Lane,2,4,true,30,30,\n',
        ("gmns nodes", "gmns movements"),
        ("free_speed", "volume"),
    ),
    "gmns nodes": Sample(
        "node.csv",
        "table",
        "node_id,name,x_coord,y_coord,node_type\n1,Café,24.95,60.17,external\n"
        "2,,24.951,60.17,signal\n3,,24.952,60.1701,external\n4,,24.951,60.171,external\n",
        ("gmns links", "gmns movements"),
        ("x_coord", "y_coord"),
    ),
    "gmns movements": Sample(
        "movement.csv",
        "table",
        "mvmt_id,node_id,ib_link_id,ob_link_id,volume\n1,2,a,b,1200.5\n2,2,a,c,30\n",
        ("gmns links", "gmns nodes"),
        ("volume",),
    ),
    "tntp net": Sample(
        "Town_net.tntp",
        "sections",
        "<NUMBER OF ZONES> 2\n<NUMBER OF NODES> 3\n<FIRST THRU NODE> 3\n<NUMBER OF LINKS> 3\n"
        "<END OF METADATA>\n\n~\tinit_node\tterm_node\tcapacity\tlength\tfree_flow_time\t;\n"
        "\t1\t3\t2590.5\t6\t1.5\t;\n\t3\t2\t2590.5\t4\t2\t;\n\t3\t1\t900\t6\t0.25\t;\n",
        ("tntp flow", "tntp nodes", "tntp trips"),
        delimiter="\t",
    ),
    "tntp flow": Sample(
        "Town_flow.tntp",
        "table",
        "From\tTo\tVolume\tCost\n1\t3\t1200.5\t1.5\n3\t2\t1200.5\t2\n3\t1\t0\t0.25\n",
        ("tntp net",),
        ("Volume", "Cost"),
        delimiter="\t",
    ),
    "tntp nodes": Sample(
        "Town_node.tntp",
        "sections",
        "Node\tX\tY\t;\n1\t0\t0\t;\n2\t4000.5\t0\t;\n3\t2000\t-1.5\t;\n",
        ("tntp net",),
        delimiter="\t",
    ),
    "tntp trips": Sample(
        "Town_trips.tntp",
        "lines",
        "<NUMBER OF ZONES> 2\n<TOTAL OD FLOW> 1200.5\n<END OF METADATA>\n\nOrigin 1\n"
        "  1 : 0.0;  2 : 1200.5;\n\nOrigin 2\n  1 : 0.0;\n",
        ("tntp net",),
    ),
    "utdf": Sample(
        "UTDF.csv",
        "sections",
        "[Network]\nNetwork Settings\nRECORDNAME,DATA\nMetric,0\n\n[Nodes]\nNode Data\n"
        "INTID,TYPE,X,Y,Z\n1,0,0,0,0\n2,1,0,-1000.5,0\n3,1,0,1000,0\n4,1,500,0,0\n\n"
        "[Links]\nLink Data\nRECORDNAME,INTID,NB,SB,EB,WB\nUp ID,1,2,3,,4\nLanes,1,1,1,,0\n"
        "Name,1,Große Straße,Große Straße,,Quay\nTime,1,20.5,9,,9\n\n[Lanes]\nLane Group Data\n"
        "RECORDNAME,INTID,NBL,NBT,NBR\nUp Node,1,,2,2\nDest Node,1,,3,4\nVolume,1,,1270,30\n",
    ),
    "utdf counts": Sample(
        "volumes.csv",
        "table",
        "DATE,TIME,INTID,NBT,NBR\n2024-06-02,715,1,1270.5,30\n2024-05-13,1700,1,540,6\n",
        ("utdf",),
        ("NBT", "NBR"),
        ("DATE",),
    ),
    "sumo network": Sample(
        "town.net.xml",
        "xml",
        '<?xml version="1.0" encoding="UTF-8"?>\n<net version="1.9">\n'
        '<location netOffset="-386000,-6672000" projParameter="+proj=utm +zone=35"/>\n'
        '<edge id="a" from="1" to="2" name="Große Straße" shape="0,0 50,9.5 100,0">\n'
        '<lane id="a_0" speed="13.9" length="101.5"/>\n</edge>\n'
        '<edge id="b" from="2" to="3">\n<lane id="b_0" speed="8.3" length="100"/>\n</edge>\n'
        '<edge id="c" from="2" to="4">\n<lane id="c_0" speed="8.3" length="80"/>\n</edge>\n'
        '<junction id="1" x="0" y="0"/>\n<junction id="2" x="100" y="0"/>\n'
        '<junction id="3" x="200" y="0"/>\n<junction id="4" x="100" y="80"/>\n'
        '<connection from="a" to="b"/>\n<connection from="a" to="c"/>\n</net>\n',
    ),
    "sumo routes": Sample(
        "cars.rou.xml",
        "xml",
        '<?xml version="1.0" encoding="UTF-8"?>\n<routes>\n<routeDistribution id="früh">\n'
        '<route id="r" edges="a b" probability="0.75"/>\n<route edges="a c" probability="0.25"/>\n'
        '</routeDistribution>\n<flow id="f" route="früh" begin="0" end="0:10:00" period="2"/>\n'
        '<vehicle id="v" route="r" depart="0"/>\n'
        '<vehicle id="w" depart="1">\n<route edges="a" repeat="0"/>\n</vehicle>\n</routes>\n',
        ("sumo network",),
    ),
    "sumo counts": Sample(
        "counts.xml",
        "xml",
        '<?xml version="1.0" encoding="UTF-8"?>\n<data>\n<interval id="früh" begin="0" end="900">\n'
        '<edge id="a" entered="1200" departed="30.5"/>\n'
        '<edgeRelation from="a" to="b" count="1200.5"/>\n'
        '<edgeRelation from="a" to="c" count="30"/>\n</interval>\n</data>\n',
        ("sumo network",),
    ),
    "osm": Sample(
        "town.osm",
        "xml",
        '<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">\n'
        '<node id="1" lon="24.950" lat="60.170"/>\n<node id="2" lon="24.951" lat="60.170"/>\n'
        '<node id="3" lon="24.952" lat="60.170"/>\n<node id="4" lon="24.951" lat="60.171"/>\n'
        '<way id="10">\n<nd ref="1"/>\n<nd ref="2"/>\n<nd ref="3"/>\n'
        '<tag k="highway" v="primary"/>\n<tag k="name" v="Große Straße"/>\n'
        '<tag k="maxspeed" v="40"/>\n</way>\n'
        '<way id="11">\n<nd ref="2"/>\n<nd ref="4"/>\n<tag k="highway" v="residential"/>\n'
        '<tag k="name" v="Quay"/>\n</way>\n<relation id="20">\n'
        '<member type="way" ref="11" role="from"/>\n<member type="node" ref="2" role="via"/>\n'
        '<member type="way" ref="11" role="to"/>\n<tag k="restriction" v="no_u_turn"/>\n'
        "</relation>\n</osm>\n",
    ),
    "geojson": Sample(
        "streets.geojson",
        "json",
        _collection(
            _feature(
                "LineString",
                [[24.95, 60.17], [24.951, 60.17], [24.952, 60.17]],
                id=1,
                name="Große Straße",
                maxspeed=40,
                aadt=9100.5,
            ),
            _feature("LineString", [[24.951, 60.17], [24.951, 60.171]], id=2, oneway=True, aadt=41),
        ),
    ),
    "geojson points": Sample(
        "junctions.geojson",
        "json",
        _collection(
            _feature("Point", [24.95, 60.17], id=1, name="Café"),
            _feature("Point", [24.951, 60.17], id=2),
            _feature("Point", [24.951, 60.171], id=3),
        ),
        ("counters with symbols",),
    ),
    "network": Sample(
        "town.json",
        "json",
        _json(
            {
                "format": "veilflow network",
                "version": 1,
                "junctions": {"id": ["A", "B", "C"], "xy": [[0, 0], [90.5, 0], [90.5, 70]]},
                "links": {
                    "id": ["a", "b"],
                    "from": ["A", "B"],
                    "to": ["B", "C"],
                    "street": ["Große Straße", ""],
                    "seconds": [6.5, 5],
                },
                "turns": [["a", "b"]],
                "periods": [{"period": "07:00", "volume": [1200.5, None]}],
            }
        ),
    ),
    "events": Sample(
        "events.csv",
        "table",
        "case,activity,time\nc1,Pay,2024-06-02 09:45\nc1,Café,2024-05-13 17:30\n"
        "c2,Open,2024-05-13 08:00\nc1,Open,2024-05-13 09:15\nc2,Pay,2024-05-14 07:00\n",
        times=("time",),
    ),
    "visits": Sample(
        "visits.csv",
        "table",
        "user_id,page,timestamp\nu1,/cart,2024-05-13 13:05\nu1,/café,2024-05-13 12:55\n"
        "u2,/café,2024-05-13 08:00\nu1,/home,2024-06-02 13:06\nu2,/pay,2024-05-13 08:19\n",
        times=("timestamp",),
    ),
    "orders": Sample(
        "orders.csv",
        "table",
        "invoice,item,quantity\n536,whole milk,12\n536,café,1.5\n537,tea,-1\n537,café,1200\n"
        "538,whole milk,1\n538,tea,0\n",
        numbers=("quantity",),
    ),
    "one-hot": Sample(
        "one_hot.csv", "table", "whole milk,café,tea\n1,1,0\n0,1,0\n0,0,0\n1,0,1\n1,1,1\n"
    ),
    "weighted one-hot": Sample(
        "weighted.csv",
        "table",
        "basket,whole milk,café,count\nT1,true,true,1200\nT2,false,true,35\nT3,true,false,2.5\n",
        numbers=("count",),
    ),
    "journeys": Sample(
        "journeys.csv",
        "table",
        "path,count\n/home > /café > /pay,1200\n/home > /cart,37.5\n/café,4\n",
        numbers=("count",),
    ),
    "clickstream": Sample(
        "clickstream.tsv",
        "rows",
        "other-search\tCafé\texternal\t1200\nCafé\tTea\tlink\t45\nother-empty\tTea\texternal\t30\n"
        "Tea\tGreen_tea\tlink\t12\n",
        delimiter="\t",
    ),
    "baskets": Sample(
        "baskets.csv",
        "rows",
        "whole milk,tea,café\nrolls/buns\ntea,whole milk\ncafé,rolls/buns,jam,tea\njam,tea\n",
    ),
    "paths": Sample("paths.txt", "lines", "/home > /café > /pay\n/home > /cart\n/café\n"),
    "fimi": Sample("baskets.dat", "lines", "1 3 9 13\n2 3\n1 2 9\n13\n3 9\n"),
    "spmf": Sample(
        "sequences.txt", "lines", "@ITEM=1=café\n1 -1 2 -1 -2\n3 -1 -2\n2 -1 3 -1 1 -1 -2\n"
    ),
    "item list": Sample("items.txt", "rows", 'whole milk\ncafé\n"salt, coarse"\n/home\n'),
    "release": Sample(
        "release.csv",
        "sections",
        "# veilflow release 1 rows=4 items=3 keep=0.5 force_zero=0.25 force_one=0.125 null=0.125\n"
        "/café,/home,whole milk\n0,1,1\n1,,0\n,,\n1,1,\n",
    ),
    "keyed release": Sample(
        "hidden.csv",
        "sections",
        "# veilflow release 1 rows=2 items=2 keep=0.5 force_zero=0.25 force_one=0.25 null=0 "
        "key=00c0ffee\nc1,c2\n0,1\n1,1\n",
        ("key",),
    ),
    "log": Sample(
        "access.log",
        "log",
        line("/café?x=1")
        + line("/cart", second=5, zone=120)
        + line("/a%20b", address="2001:db8::1", second=9, tail=' "192.0.2.7:50, 10.0.0.2"')
        + line("/logo.png", second=11, status=404),
    ),
    "w3c log": Sample(
        "u_ex240513.log",
        "log",
        "#Software: Microsoft Internet Information Services 10.0\n"
        "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status\n"
        "2024-05-13 08:00:00 GET /café - 192.0.2.1 Mozilla/5.0+(X11) 200\n"
        "2024-05-13 08:00:09 GET /cart id=7 192.0.2.1 Mozilla/5.0+(X11) 200\n",
    ),
    "json log": Sample(
        "access.jsonl",
        "log",
        "".join(
            json.dumps({"ts": time, "request": request, "status": 200}, ensure_ascii=False) + "\n"
            for time, page in ((1715587200.25, "/café"), (1715587209.5, "/cart"))
            for request in [{"remote_ip": "192.0.2.1", "method": "GET", "uri": page}]
        ),
    ),
    "load balancer log": Sample(
        "balancer.log",
        "log",
        "".join(
            f"https 2024-05-13T08:00:0{second}.127531Z app/shop/ab12 192.0.2.1:2817 "
            "10.0.0.1:80 0.001 "
            f'0.102 0.000 200 200 225 2495 "GET https://example.org:443{page} HTTP/1.1" '
            f'"{BROWSER}" - -\n'
            for second, page in enumerate(["/café", "/cart"])
        ),
    ),
    "log as a table": Sample(
        "requests.csv",
        "table",
        "time,client_ip,method,url,status\n2024-05-13 13:05,192.0.2.1,GET,/cart,200\n"
        "2024-05-13 12:55,192.0.2.1,GET,/café,200\n2024-06-02 13:06,192.0.2.1,GET,/pay,200\n",
        times=("time",),
    ),
    "key": Sample(
        "key.json",
        "json",
        _json(
            {
                "format": "veilflow key",
                "version": 1,
                "id": "00c0ffee",
                "names": {"c1": "/home", "c2": "/café"},
            }
        ),
        ("keyed release",),
    ),
}


def opened(name, content=None, **options):
    """What is read if the sample's file holds `content`."""
    sample = SAMPLES[name]
    file = Source.from_bytes(sample.file, sample.text.encode() if content is None else content)
    if name == "item list":
        return read_item_list(file)
    others = (SAMPLES[other] for other in sample.beside)
    return read(file, *(Source.from_bytes(o.file, o.text.encode()) for o in others), **options)


def plain(value):
    """Everything that is mined or drawn, to compare with ==. Notices may differ."""
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(one) for one in value]
    if isinstance(value, float):
        return f"{value:.9g}"
    if not dataclasses.is_dataclass(value):
        return value
    aside = {"name", "notices", "account", "formats", "derived"}
    fields = (field.name for field in dataclasses.fields(value) if field.name not in aside)
    found = {name: plain(getattr(value, name)) for name in fields}
    if "period" in found:
        # A period's label spells its date as the file does.
        found["period"] = found["period"].rpartition(" ")[2]
    return found


@cache
def pbf():
    """The OpenStreetMap sample as a PBF file whose blocks are not compressed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "town.pbf")
        with osmium.SimpleWriter(osmium.io.File(str(path), "pbf,pbf_compression=none")) as writer:
            osmium.apply(osmium.io.FileBuffer(SAMPLES["osm"].text.encode(), "osm"), writer)
        return path.read_bytes()
