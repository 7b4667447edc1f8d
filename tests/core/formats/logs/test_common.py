import gzip
import re
from datetime import datetime

import pytest
from crawleruseragents import is_crawler

from veilflow.core.analysis.sessions import rejects_of
from veilflow.core.dataset import Reject
from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats import sources
from veilflow.core.formats.logs import accounting
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source
from veilflow.core.weblog.pages import page_name
from veilflow.core.weblog.parameters import STATIC_ENDINGS

from oracles.sessions import line, sessions

STAMP = "29/Feb/2024:23:30:00 +0000"


def read_log(text, encoding="utf-8", **options):
    return read(Source.from_bytes("access.log", text.encode(encoding)), **options)


def test_an_odd_first_line_is_listed_without_its_text():
    data = read_log("a secret\n" + "".join(line(f"/{n}") for n in range(9)))
    assert (data.account.kept, data.account.lines) == (9, 10)
    assert data.account.rejects == (
        Reject("access.log", 1, "the line does not fit the layout (common or combined)"),
    )
    assert "secret" not in repr(data)


@pytest.mark.parametrize(
    "odd",
    [
        line("/a", agent='A \\"quoted\\" agent'),
        line("/a", agent="ends in a backslash \\\\", tail=' "-"'),
        line("/a").replace(" HTTP/1.1", ""),
        line("/a").replace("HTTP/1.1", "HTTP/2"),
        line("/a").replace('128.0"', "128.0"),
        line("/a").replace(" - - ", " - some user "),
        line("/a").replace(" - - ", " ident user "),
        line("/a").replace(" 512 ", " - "),
        line("/a").partition(' "-"')[0],
        line("/a", tail=" 0.004 [cache] extra"),
        "  " + line("/a"),
    ],
)
def test_irregular_requests_are_kept(odd):
    assert read_log(odd).sequences.to_lists() == [["/a"]]


@pytest.mark.parametrize(
    "stamp",
    [
        "29/Feb/2024:23:30:00.250 +0000",
        "1/Mar/2024:01:30:00 +02:00",
        "29/FEB/2024:23:30:00",
        "29/Feb/2024:20:00:00 -0330",
    ],
)
def test_spellings_of_one_instant(stamp):
    log = line("/c", second=1) + line("/b").replace(STAMP, stamp) + line("/a", second=-1)
    assert read_log(log).sequences.to_lists() == [["/a", "/b", "/c"]]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (line().replace("29/Feb", "30/Feb"), "time"),
        (line().replace("Feb", "Foo"), "time"),
        (line().replace(":23:", ":25:"), "time"),
        (line().replace("GET / HTTP/1.1", "-"), "method and URL"),
        (line().replace("GET / ", "GET "), "method and URL"),
        (line().replace("GET / HTTP/1.1", r"\x16\x03\x01"), "method and URL"),
        (line(status="OK"), "status"),
        (line(status=2000), "status"),
        (line()[:55] + "\n", "status"),
        (line().replace("[", ""), "does not fit"),
    ],
)
def test_malformed_lines_have_their_line_and_reason(bad, reason):
    account = read_log("# rotated\n" + line("/a") + " \n\n" + bad + line("/b")).account
    (reject,) = account.rejects
    assert (account.lines, account.kept, reject.line) == (3, 2, 5)
    assert reason in reject.reason


@pytest.mark.parametrize("block_bytes", [7, 64, 1000])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_blocks_line_endings_and_encodings_change_nothing(
    monkeypatch, block_bytes, ending, encoding
):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    log = "".join(line(f"/é{n}", second=600 * n) for n in range(4)) + "odd\n" + line("/z")
    data = read_log(log.rstrip().replace("\n", ending), encoding)
    assert data.sequences.to_lists() == [["/é0", "/z", "/é1", "/é2"], ["/é3"]]
    assert [reject.line for reject in data.account.rejects] == [5]


def test_bytes_that_are_not_utf_8_stay_escaped():
    log = line("/café", agent="Navigateur é")
    assert read_log(log, "latin-1").sequences.to_lists() == [["/caf%E9"]]


def test_all_rejects_can_be_listed_past_those_in_the_account(monkeypatch):
    monkeypatch.setattr(accounting, "MAX_REJECTS", 3)
    data = read_log(line() + "odd\n" * 5)
    assert (data.account.dropped["malformed"], len(data.account.rejects)) == (5, 3)
    assert [row["line"] for row in rejects_of(data).records()] == [2, 3, 4, 5, 6]


def test_a_file_without_any_request_is_an_error():
    with pytest.raises(InputError, match=r"access\.log, line 1: the line does not fit"):
        read_log("a,b\nc\n", format="log")


def test_an_endless_line_is_refused():
    with pytest.raises(LimitError, match="4 MB"):
        read_log(line() + "x" * 9_000_000)


@pytest.mark.parametrize(
    ("name", "lines", "clients"),
    [("nasa_jul95_common.log.gz", 7084, 857), ("elastic_apache_combined.log.gz", 10_000, 1753)],
)
def test_real_logs_equal_a_reading_line_by_line(real_data, name, lines, clients):
    layout = re.compile(
        r'(\S+) - - \[(.*?)\] "(\w+) (.*?)(?: HTTP/\S+)?" (\d+) \S+(?: ".*?" "([^"]*)"?)?'
    )
    path = real_data / "logs" / name
    text = gzip.decompress(path.read_bytes()).decode()
    rows = [layout.fullmatch(row).groups("") for row in text.splitlines()]
    assert (len(rows), len({row[0] for row in rows})) == (lines, clients)
    robots = set(filter(is_crawler, {row[5] for row in rows}))
    askers = {(row[0], row[5]) for row in rows if row[3].partition("?")[0] == "/robots.txt"}
    static = ("/robots.txt", *(f".{ending}" for ending in STATIC_ENDINGS.default))
    views = [
        (
            (address, agent),
            datetime.strptime(stamp, "%d/%b/%Y:%H:%M:%S %z").timestamp(),
            page_name(url.partition("?")[0].encode()),
        )
        for address, stamp, method, url, status, agent in rows
        if method == "GET"
        and (status[0] == "2" or status == "304")
        and not re.split("[? ;#]", url)[0].lower().endswith(static)
        and agent not in robots
        and (address, agent) not in askers
    ]
    data = read(path)
    assert (data.account.lines, data.account.rejects) == (lines, ())
    assert data.sequences.to_lists() == sessions(views, 1200, "first")
