"""Seeded logs in each layout, against the five steps done line by line."""

import json
import random
from datetime import timedelta

import pytest

from veilflow import read, rejects_of
from veilflow.core.formats.sources import Source

from oracles.sessions import BROWSER, START, line, sessions

FIELDS = "#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(User-Agent)\n"
OWN = "%{%F %T}t|%a|%m|%U%q|%>s|%{User-Agent}i"
LAYOUTS = {
    "vhost": 'shop.example:443 {ip} - - [{clf} +0000] "GET {url} HTTP/1.1" {status} 1 "-" "{ua}"',
    "w3c": "{time:%Y-%m-%d %H:%M:%S} {ip} GET {url} {status} {plus}",
    "alb": 'h2 {time:%Y-%m-%dT%H:%M:%S}.5Z app/a {ip}:50 - 0 0 0 {status} - 1 1 "GET '
    'https://shop.example:443{url} HTTP/2.0" "{ua}" - -',
    "haproxy": "Feb 29 23:30:00 lb haproxy[7]: {ip}:50 [{clf}.5] in web/a 1/0/3/6/9 {status} 2 - - "
    '---- 1/1/1/1/0 0/0 {{shop.example|{ua}}} "GET {url} HTTP/1.1"',
    "json": "{json}",
    "table": '{ip};{time:%d.%m.%Y %H:%M:%S};{url};{status};"{ua}"',
    "own": "{time:%Y-%m-%d %H:%M:%S}|{ip}|GET|{url}?q=1|{status}|{ua}",
}
HEADERS = {"w3c": FIELDS, "table": "Client IP;Timestamp;URL;Status;User Agent\n"}


def read_text(text, **options):
    return read(Source.from_bytes("a.log", text.encode()), **options)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(3))
def test_sessions_and_rejects_equal_a_reading_line_by_line(layout, seed):
    draw, text, rows = random.Random(seed), HEADERS.get(layout, ""), []
    for second in draw.sample(range(9000), 200):
        ip, ua = f"192.0.2.{draw.randrange(9)}", draw.choice([BROWSER, "B/2", "Googlebot/2.1"])
        url = draw.choices(["/a", "/b", "/c.css", "/robots.txt"], [9, 9, 4, 1])[0]
        status, time = draw.choice([200, 200, 304, 404]), START + timedelta(seconds=second)
        request = {"remote_ip": ip, "method": "GET", "uri": url, "headers": {"User-Agent": [ua]}}
        record = json.dumps({"ts": time.timestamp(), "request": request, "status": status})
        clf, plus = line(second=second).split("[")[1][:20], ua.replace(" ", "+")
        cells = {"ip": ip, "ua": ua, "url": url, "status": status, "time": time}
        text += LAYOUTS[layout].format(**cells, clf=clf, plus=plus, json=record) + "\n"
        rows.append(((ip, ua), second, url, status))
    askers = {client for client, _, url, _ in rows if url == "/robots.txt"}
    views, dropped = [], []
    for number, (client, second, url, status) in enumerate(rows, 1 + (layout in HEADERS)):
        faults = {"status": status == 404, "static": "." in url, "robot": "bot" in client[1]}
        faults["behaviour"] = client in askers
        if any(faults.values()):
            dropped.append((number, max(faults, key=faults.get)))
        else:
            views.append((client, second, url))
    data = read_text(text, log_format=OWN if layout == "own" else None)
    assert data.sequences.to_lists() == sessions(views, 1200, "first")
    assert set(data.sequences.names) == {url for _, _, url in views}
    assert [(row["line"], row["reason"]) for row in rejects_of(data).records()] == dropped
    assert [step.taken for step in data.account.steps] == [200] + [
        step.left for step in data.account.steps[:-1]
    ]


@pytest.mark.parametrize(
    ("name", "lines", "malformed"),
    [
        ("epa_http.log.gz", 47_748, 0),
        ("iis_webanalytics.log.gz", 14_994, 0),
        ("format-samples", 13, 1),
    ],
)
def test_real_logs_have_their_stated_lines(real_data, name, lines, malformed):
    account = read(real_data / "logs" / name).account
    assert (account.lines, account.dropped["malformed"]) == (lines, malformed)


def test_w3c_fields_may_change_midway():
    text = FIELDS + "2024-01-01 10:00:00 ::1 GET /a 200 -\n"
    text += "#Fields: cs-uri-stem c-ip date time\n/b ::1 2024-01-01 10:00:01\n"
    assert read_text(text).sequences.to_lists() == [["/a", "/b"]]


def test_hosts_stay_apart_and_groups_fit_any_host():
    text = "a.example " + line("/p/1") + "www.b.example:80 " + line("/p/2")
    assert read_text(text, groups="/p/*").sequences.to_lists() == [
        ["a.example/p/*", "b.example/p/*"]
    ]
    assert read_text(text, hosts="merge").sequences.to_lists() == [["/p/1", "/p/2"]]
    assert read([["/p/1", "/q"]], groups="/p/*").sequences.to_lists() == [["/p/*", "/q"]]


def test_a_cookie_tells_visitors_apart_and_claims_the_landing_page():
    cookies = ["-", "x=1; PHPSESSID=a", "PHPSESSID=b", "PHPSESSID=a"]
    text = "".join(line(f"/{n}", second=n, tail=f' "{c}"') for n, c in enumerate(cookies))
    assert read_text(text).sequences.to_lists() == [["/0", "/1", "/3"], ["/2"]]


@pytest.mark.parametrize(
    ("clicks", "path"), [("a- ba cb db ea", "abcbdbae"), ("a- ba ba", "abb"), ("a- ba cz", "abc")]
)
def test_steps_back_are_added(clicks, path):
    text = "".join(
        line(f"/{page}").replace('"-"', f'"https://shop.example/{referrer}"')
        for page, referrer in clicks.split()
    )
    data = read_text(text, paths="complete")
    assert data.sequences.to_lists() == [[f"/{page}" for page in path]]
    assert data.account.kept == len(clicks.split())


def test_progress_ends_at_one_and_can_cancel():
    shares = []
    read_text(line(), progress=shares.append)
    assert shares == [0.9, 1.0]

    def cancel(share):
        raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match="cancelled"):
        read_text(line(), progress=cancel)


@pytest.mark.parametrize("seed", range(10))
def test_completion_recovers_the_walk_of_a_browser_with_a_cache(seed):
    draw, history, walk, text = random.Random(seed), ["/0"], ["/0"], line("/0")
    for page in range(1, 40):
        while len(history) > 1 and draw.random() < 0.4:
            history.pop()
            walk.append(history[-1])
        text += line(f"/{page}").replace('"-"', f'"https://shop.example{history[-1]}"')
        history.append(f"/{page}")
        walk.append(f"/{page}")
    assert read_text(text, paths="complete").sequences.to_lists() == [walk]


def test_a_pace_drops_only_clients_above_it():
    text = "".join(line("/quick", second=29 * n) for n in range(3))
    text += "".join(line("/slow", second=30 * n, address="::2") for n in range(3))
    assert read_text(text, robot_pace=2).sequences.to_lists() == [["/slow"] * 3]


def test_robots_txt_does_not_drop_everyone_behind_a_proxy():
    text = line("/robots.txt", agent="-") + line("/a", agent="-") * 12
    assert read_text(text).account.kept == 12


def test_only_viewed_pages_are_named():
    assert read_text(line("/a") + "odd\n").sequences.names == ("/a",)
    assert read_text("ip,time,url,query\n::1,1700000000,/a,x=1\n").sequences.names == ("/a",)
