"""Each step's settings away from their defaults."""

import csv
import itertools
import random

import pytest
from click.testing import CliRunner

from veilflow import read
from veilflow.cli import main
from veilflow.core.errors import ParameterError
from veilflow.core.formats.sources import Source

from oracles.sessions import hasty, line, sessions, visitors


def read_log(lines, **options):
    return read(Source.from_bytes("a.log", "".join(lines).encode()), **options)


def with_cookies(cookies):
    return [line(f"/{n}", second=n, tail=f' "{cookie}"') for n, cookie in enumerate(cookies)]


METHODS = ["GET", "POST", "HEAD", "M-SEARCH"]
STATUSES = [0, 200, 206, 301, 304, 404, 410, 500]
URLS = ["/a", "/a.css", "/a.PDF", "/a.tar.gz", "/a.gz", "/apdf", "/a.pdf/b", "/robots.txt"]


@pytest.mark.parametrize(
    ("methods", "kept_methods"),
    [("get, Post", METHODS[:2]), (["HEAD"], ["HEAD"]), ("ALL", METHODS)],
)
@pytest.mark.parametrize(
    ("statuses", "kept_statuses"),
    [("2XX,40x", [200, 206, 404]), ([301, 500], [301, 500]), (410, [410]), ("all", STATUSES)],
)
@pytest.mark.parametrize(
    ("endings", "static"),
    [
        ("pdf,*.tar.gz", ["/a.PDF", "/a.tar.gz", "/robots.txt"]),
        ([".CSS"], ["/a.css", "/robots.txt"]),
        ("None", []),
    ],
)
def test_the_filter_keeps_what_is_listed(
    methods, kept_methods, statuses, kept_statuses, endings, static
):
    rows = list(itertools.product(METHODS, STATUSES, URLS))
    log = [line(url, status=status).replace("GET", method) for method, status, url in rows]
    data = read_log(log, methods=methods, statuses=statuses, static_endings=endings, robots="keep")
    by_method = [row for row in rows if row[0] in kept_methods]
    by_status = [row for row in by_method if row[1] in kept_statuses]
    pages = [url for _, _, url in by_status if url not in static]
    assert data.sequences.to_lists() == [pages]
    assert [data.account.dropped[why] for why in ("method", "status", "static")] == [
        len(a) - len(b) for a, b in itertools.pairwise([rows, by_method, by_status, pages])
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [("methods", "GET|.*"), ("statuses", "20"), ("static_endings", "a/b"), ("session_keys", "a=")],
)
def test_a_bad_list_is_refused_by_name(name, value):
    with pytest.raises(ParameterError, match=f"{name} cannot hold"):
        read_log([line()], **{name: value})


@pytest.mark.parametrize("seed", range(12))
def test_cookie_visitors_and_a_pace_equal_the_literal_steps(seed):
    draw, pace, rule = random.Random(seed), [None, 6, 7][seed % 3], ["first", "idle"][seed % 2]
    rows = [
        (
            (f"192.0.2.{draw.randrange(3)}", draw.choice("AB")),
            second,
            draw.choice(["", "", "", "a", "b", "c"]),
        )
        for second in sorted(draw.sample(range(1200), 250))
    ]
    log = [
        line(f"/{second}", address=address, agent=agent, second=second, tail=f' "x=1; sid={key}"')
        for (address, agent), second, key in rows
    ]
    draw.shuffle(log)
    robots = hasty([row[:2] for row in rows], pace) if pace else set()
    people = [row for row in rows if row[0] not in robots]
    who = visitors(people, 60)
    views = [(visitor, row[1], f"/{row[1]}") for visitor, row in zip(who, people, strict=True)]
    data = read_log(log, robot_pace=pace, session_minutes=1, session_rule=rule)
    assert data.sequences.to_lists() == sessions(views, 60, rule)
    assert data.account.dropped["behaviour"] == len(rows) - len(people)


def test_session_keys_replace_the_usual_ids():
    log = with_cookies(["sid=1; my.id=a", "myxid=b; x_my.id=b; my.id=a", "my.id=b; sid=1"])
    log.append(line("/3?x=1&my.id=b", second=3, address="::1"))
    assert read_log(log, session_keys="my.id").sequences.to_lists() == [["/0", "/1"], ["/2", "/3"]]
    assert read_log(log).sequences.to_lists() == [["/0", "/1", "/2"], ["/3"]]
    assert "named" in read_log(log, session_keys="absent").notices[0]


def test_a_cookie_may_stand_in_quotes():
    rows = [f'::1,{1_700_000_000 + n},/{n},"sid=""{key}"""\n' for n, key in enumerate("aba")]
    assert read_log(["ip,time,url,cookie\n", *rows]).sequences.to_lists() == [["/0", "/2"], ["/1"]]


def test_ids_that_change_with_every_request_are_used_only_if_named():
    log = with_cookies(f"session={n}" for n in range(30))
    data = read_log(log)
    assert len(data.sequences) == 1
    assert "change with nearly every request" in data.notices[0]
    assert len(read_log(log, session_keys="session").sequences) == 30


def test_changing_ids_are_no_concern_when_visitors_go_by_address():
    data = read_log(with_cookies(f"session={n}" for n in range(30)), visitors="agent")
    assert not any("change with" in notice for notice in data.notices)


def test_lasting_ids_and_visitors_of_one_page_are_not_taken_for_changing_ids():
    assert len(read_log(with_cookies(f"session={n // 2}" for n in range(60))).sequences) == 30
    data = read_log(line(address=f"192.0.2.{n}", tail=f' "session={n}"') for n in range(30))
    (step,) = (step for step in data.account.steps if step.name == "visitors")
    assert (step.found["session id"], data.notices) == (30, ())


def test_an_accent_is_the_same_with_its_letter_or_after_it():
    log = [line(url) for url in ("/caf%C3%A9/1", "/cafe%CC%81/1", "/cafe\u0301/1")]
    assert read_log(log).sequences.to_lists() == [["/caf\xe9/1"] * 3]
    assert read_log(log, groups="/cafe\u0301/*").sequences.names == ("/cafe\u0301/*",)


def test_the_command_writes_rejects_without_their_text(tmp_path):
    log, rejects = tmp_path / "a.log", tmp_path / "dropped.csv"
    text = line("/a") + "a secret\n\n" + line("/a.png") + line(status=404) + line(status=500)
    log.write_text(text)
    command = ["sessions", str(log), "--statuses", "200,500", "--rejects"]
    result = CliRunner().invoke(main, [*command, str(rejects)])
    assert "1 session from 5 lines: 2 kept" in result.output.replace("sessions", "session")
    written = rejects.read_text(encoding="utf-8-sig")
    rows = csv.DictReader(row for row in written.splitlines() if not row.startswith("#"))
    assert [(row["file"], row["line"], row["reason"]) for row in rows] == [
        ("a.log", "2", "malformed"),
        ("a.log", "4", "static"),
        ("a.log", "5", "status"),
    ]
    assert "secret" not in written
    assert CliRunner().invoke(main, [*command, str(log)]).exit_code
    assert log.read_text() == text


@pytest.mark.parametrize(
    ("name", "clients"),
    [
        ("elastic_apache_combined", 1753),
        ("nasa_jul95_common", 857),
        ("epa_http", 2333),
        ("iis_webanalytics", 1),
    ],
)
def test_real_logs_have_their_stated_clients(real_data, name, clients):
    everything = {"methods": "all", "statuses": "all", "static_endings": "none", "robots": "keep"}
    data = read(real_data / "logs" / f"{name}.log.gz", visitors="address", **everything)
    (step,) = (step for step in data.account.steps if step.name == "visitors")
    assert step.found == {"session id": 0, "address": clients}
