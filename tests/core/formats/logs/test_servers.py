"""What each server's documentation and public logs show that it writes."""

import json
from urllib.parse import quote

import pytest
from crawleruseragents import CRAWLER_USER_AGENTS_DATA

from veilflow import read
from veilflow.core.errors import InputError
from veilflow.core.formats import sources
from veilflow.core.formats.sources import Source

from oracles.sessions import BROWSER

NAMES = "date time c-ip cs-method cs-uri-stem sc-status cs(User-Agent) x-forwarded-for"


def read_text(text, **options):
    return read(Source.from_bytes("a.log", text.encode()), **options)


def log_of(server, requests):
    """Each request is a URL, a status, an agent and a forwarded-for field."""
    rows = [["2024-01-01", "10:00:00", "10.0.0.1", "GET", *request] for request in requests]
    if server == "iis":
        lines = [" ".join(cell.replace(" ", "+") for cell in row) for row in rows]
        return "\n".join([f"#Fields: {NAMES}", *lines])
    names = [*NAMES.split(), "x-edge-location"]
    rows = [[quote(cell, safe="!$&()*+,/:;=?@") for cell in [*row, "AMS1"]] for row in rows]
    if server == "cloudfront":
        return "\n".join([f"#Fields: {' '.join(names)}", *map("\t".join, rows)])
    return "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows)


SERVERS = ["iis", "cloudfront", "cloudfront json"]


@pytest.mark.parametrize("server", SERVERS)
def test_robots_are_known_through_the_escapes(server):
    agents = [agent for robot in CRAWLER_USER_AGENTS_DATA for agent in robot["instances"]]
    requests = [("/a", "200", agent, "-") for agent in [BROWSER, *agents] if '"' not in agent]
    account = read_text(log_of(server, requests)).account
    assert (account.kept, account.dropped["robot"]) == (1, len(requests) - 1)


@pytest.mark.parametrize("server", SERVERS)
def test_escaped_urls_forwarded_lists_and_requests_without_a_response(server):
    requests = [
        ("/caf%C3%A9", "200", BROWSER, "192.0.2.1:50, 10.0.0.2:51"),
        ("/a%20b+c", "200", BROWSER, "192.0.2.1"),
        ("/gone", "000", BROWSER, "192.0.2.1"),
        ("/direct", "200", BROWSER, "-"),
    ]
    data = read_text(log_of(server, requests))
    assert sorted(data.sequences.to_lists()) == [["/café", "/a b+c"], ["/direct"]]
    assert (data.account.dropped["status"], data.account.dropped["malformed"]) == (1, 0)


def test_iis_may_put_a_backslash_before_the_forwarded_address():
    requests = [("/a", "200", "A", "\\192.0.2.1"), ("/b", "200", "A", "192.0.2.1")]
    assert read_text(log_of("iis", requests)).sequences.to_lists() == [["/a", "/b"]]


@pytest.mark.parametrize(
    "form",
    [
        '2024/01/01 10:00:0N.250\tinfo\thttp.log.access\thandled request\t{"request": '
        '{"remote_ip": "10.0.0.1", "method": "GET", "uri": "/N", "headers": '
        '{"Cookie": ["REDACTED"], "Cf-Connecting-Ip": ["WHO"]}}, "status": 200}',
        '{"ClientAddr":"10.0.0.1:5N","ClientHost":"WHO","DownstreamStatus":200,"OriginStatus":0,'
        '"RequestMethod":"GET","RequestPath":"/N?a=1\\u0026b=2","time":"2024-01-01T12:00:09+02:00",'
        '"StartUTC":"2024-01-01T10:00:0N.123456789Z"}',
        'WHO - - [01/Jan/2024:10:00:0N +0000] "GET /N HTTP/2.0" 200 5 "-" "-" 7N "web@docker" '
        '"http://172.19.0.N:80" 2ms',
        "2024-01-01T10:00:0N.000001Z lb WHO:5N 10.0.0.1:80 0.1 0.1 0.1 200 200 0 5 "
        '"GET http://shop.example:80/N HTTP/1.1" "A" - -',
    ],
    ids=["Caddy console", "Traefik JSON", "Traefik common", "classic ELB"],
)
def test_proxies_give_their_clients_and_times(form):
    requests = [("3", "192.0.2.1"), ("2", "2001:db8::1"), ("1", "192.0.2.1")]
    text = "\n".join(form.replace("N", n).replace("WHO", who) for n, who in requests)
    assert read_text(text).sequences.to_lists() == [["/1", "/3"], ["/2"]]


def table(*dates):
    return "ip,time,url\n" + "".join(f"::1,{date} 9:05 pm,/{n}\n" for n, date in enumerate(dates))


@pytest.mark.parametrize(
    ("dates", "order", "pages"),
    [
        (["01/02/2024", "02/01/2024"], "dmy", "10"),
        (["01/02/2024", "02/01/2024"], "mdy", "01"),
        (["01.02.2024", "02.01.2024"], "mdy", "01"),
        (["02-01-03", "03-01-02", "99-01-04"], "ymd", "201"),
        (["1/2/24", "2/1/24", "13/1/24"], "auto", "120"),
        (["1/2/24", "2/1/24", "1/13/24"], "auto", "021"),
        (["02/02/2024", "01/01/2024"], "auto", "10"),
    ],
)
def test_dates_in_numbers_follow_their_order(dates, order, pages):
    found = read_text(table(*dates), date_order=order).sequences.to_lists()
    assert found == [[f"/{page}"] for page in pages]


@pytest.mark.parametrize("block_bytes", [40, 1000])
def test_an_order_is_never_guessed_and_holds_for_the_whole_file(monkeypatch, block_bytes):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    with pytest.raises(InputError, match=r"a\.log, line 3: .* date_order"):
        read_text(table("01/01/2024", "01/02/2024"))
    found = read_text(table("01/13/2024", "02/01/2024", "01/02/2024")).sequences.to_lists()
    assert found == [["/2"], ["/0"], ["/1"]]
