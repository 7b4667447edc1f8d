import crawleruseragents
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source
from veilflow.core.weblog.pages import page_name

from oracles.sessions import line, sessions

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def read_logs(*logs, **options):
    files = [Source.from_bytes(f"{n}.log", "".join(log).encode()) for n, log in enumerate(logs)]
    return read(*files, **options)


def sessions_of(*logs, **options):
    return read_logs(*logs, **options).sequences.to_lists()


def test_twenty_minutes_run_from_the_first_request_unless_by_idle_time():
    log = [line(f"/{minute}", second=60 * minute) for minute in (0, 15, 20, 21, 40, 42)]
    assert sessions_of(log) == [["/0", "/15", "/20"], ["/21", "/40"], ["/42"]]
    assert sessions_of(log, session_rule="idle") == [["/0", "/15", "/20", "/21", "/40", "/42"]]
    assert len(sessions_of(log, session_minutes=0.5)) == 6


@given(
    st.lists(
        st.tuples(
            st.tuples(st.sampled_from(["192.0.2.1", "192.0.2.2"]), st.sampled_from("AB")),
            st.integers(0, 200).map(lambda step: 30 * step),
            st.sampled_from(["/a", "/b", "/c"]),
            st.sampled_from([0, -480, 330]),
        ),
        min_size=1,
        max_size=60,
    ),
    st.sampled_from([1, 5, 20]),
    st.sampled_from(["first", "idle"]),
)
def test_sessions_equal_the_literal_algorithm(requests, minutes, rule):
    log = [
        line(page, address=address, agent=agent, second=second, zone=zone)
        for (address, agent), second, page, zone in requests
    ]
    found = read_logs(log, session_minutes=minutes, session_rule=rule).sequences
    assert found.to_lists() == sessions([row[:3] for row in requests], 60 * minutes, rule)
    assert found.visitors.tolist() == [
        len({visitor for visitor, _, page, _ in requests if page == name}) for name in found.names
    ]


def test_rotated_files_give_the_same_sessions_in_any_order():
    older = [line("/a", second=0), line("/c", second=5)]
    newer = [line("/b", second=5), line("/d", second=9, zone=-300)]
    assert sessions_of(older, newer) == sessions_of(newer, older) == [["/a", "/c", "/b", "/d"]]


def test_each_line_is_kept_or_dropped_for_one_reason():
    log = [
        line("/a"),
        line("/cached", status=304),
        line("/report.pdf", status=206),
        line("/form.png", status=404).replace("GET", "POST"),
        line("/moved", status=301),
        line("/missing.png", status=404),
        line("/site.CSS?v=2"),
        line("/robots.txt", agent=GOOGLEBOT),
        line("/b", agent=GOOGLEBOT),
        "noise\n",
    ]
    data = read_logs(log)
    assert data.sequences.to_lists() == [["/a", "/cached", "/report.pdf"]]
    assert set(data.sequences.names) == {"/a", "/cached", "/report.pdf"}
    dropped = {"malformed": 1, "method": 1, "status": 2, "static": 2, "robot": 1, "behaviour": 0}
    assert (data.account.lines, data.account.dropped) == (10, dropped)
    assert ["/b"] in sessions_of(log, robots="keep")


def test_every_example_agent_on_the_robot_list_is_dropped():
    robots = crawleruseragents.CRAWLER_USER_AGENTS_DATA
    agents = [agent for robot in robots for agent in robot["instances"] if '"' not in agent]
    data = read_logs([line(agent=agent) for agent in agents] + [line()])
    assert (data.account.dropped["robot"], data.account.kept) == (len(agents), 1)


@pytest.mark.parametrize("log", [[line(agent=GOOGLEBOT)], [line("/a.png")]])
def test_a_log_without_page_views_says_so(log):
    data = read_logs(log)
    assert (len(data.sequences), data.account.lines) == (0, 1)
    assert "no sessions" in data.notices[0]


def test_visitors_behind_a_proxy():
    fields = ["192.0.2.1:50, 10.0.0.2", "192.0.2.2", "-", "192.0.2.1", "0.004"]
    fields += ["[2001:db8::1]:443, 10.0.0.2", "2001:db8::1"]
    log = [line(f"/{n}", address="10.0.0.1", tail=f' "{field}"') for n, field in enumerate(fields)]
    assert sorted(sessions_of(log)) == [["/0", "/3"], ["/1"], ["/2", "/4"], ["/5", "/6"]]


def test_a_port_or_a_chain_of_proxies_in_the_first_field_is_not_part_of_the_address():
    addresses = ["192.0.2.1:50", "192.0.2.1:51", "192.0.2.1, 10.0.0.2", "::1", "::2"]
    log = [line(f"/{n}", address=address) for n, address in enumerate(addresses)]
    assert sorted(sessions_of(log)) == [["/0", "/1", "/2"], ["/3"], ["/4"]]


def test_one_address_for_nearly_all_lines_gets_a_notice():
    crowd = [line(second=second) for second in range(19)]
    (notice,) = read_logs([*crowd, line(address="192.0.2.9")]).notices
    assert notice.startswith("95% ")
    assert "X-Forwarded-For" in notice
    assert not read_logs([line(address=f"192.0.2.{n}") for n in range(20)]).notices


@pytest.mark.parametrize(
    ("urls", "pages"),
    [
        (["/caf%C3%A9", "/café", r"/caf\xC3\xA9", "/caf%c3%a9/"], ["/café"] * 4),
        (["/x%FF", "/x%25FF", "/%09", "/a%2Fb"], ["/x%FF", "/x%25FF", "/%09", "/a%2Fb"]),
        (["/p", "/p/", "/p?x=1", "/", "/?x", "/p#top"], ["/p", "/p", "/p", "/", "/", "/p"]),
        (["/a b", "/a%20b", "/<b>x"], ["/a b", "/a b", "/<b>x"]),
        (["http://example.org/p", "https://example.org", "/p;jsessionid=3F9A"], ["/p", "/", "/p"]),
    ],
)
def test_spellings_of_a_page(urls, pages):
    assert sessions_of([line(url) for url in urls]) == [pages]


@pytest.mark.parametrize("keys", ["page, id", ["id", "page"]])
def test_named_query_keys_are_kept_in_a_fixed_order(keys):
    urls = ["/p?page=2&token=s&id=7", "/p/?id=7&page=2", "/p?token=s", "/p?id=a.png"]
    assert sessions_of([line(url) for url in urls], query_keys=keys) == [
        ["/p?id=7&page=2", "/p?id=7&page=2", "/p", "/p?id=a.png"]
    ]


@given(st.binary(max_size=30))
def test_a_page_name_is_printable_and_names_itself(path):
    name = page_name(b"/" + path)
    assert name.isprintable()
    assert page_name(name.encode()) == name
