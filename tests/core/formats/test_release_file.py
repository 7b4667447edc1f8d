import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.errors import InputError
from veilflow.core.formats import release_file
from veilflow.core.formats.key_file import key_bytes, key_in
from veilflow.core.formats.release_file import (
    parse_release,
    recognise,
    release_bytes,
)
from veilflow.core.formats.sources import Source
from veilflow.core.rules.key import Key, replace_columns, restore_names
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import preview

from oracles.rules import baskets_of, clear, draw_release, release_of

# Files that users hold. Never edit these.
RELEASE_1 = b"""\
# veilflow release 1 rows=3 items=2 keep=0.5 force_zero=0.25 force_one=0.125 null=0.125 \
unit=cell epsilon=1.6094379124341003 row_epsilon=3.2188758248682006 key=00c0ffee
c1,c2
0,1
,
1,
"""
KEY_1 = b"""{"format": "veilflow key", "version": 1, "id": "00c0ffee",
"names": {"c1": "/home", "c2": "/caf\xc3\xa9"}}"""
ESCAPED_1 = RELEASE_1.replace(b"c1,c2", b"'=1+1,a%2C 5%25")
MECHANISM = Mechanism(0.5, 0.25, 0.125, 0.125)


def parse_key(content, name):
    return key_in(Source.from_bytes(name, content))


SAVED_AGAIN = {
    "as written": lambda content: content,
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "cr": lambda content: content.replace(b"\n", b"\r"),
    "bom": lambda content: b"\xef\xbb\xbf" + content,
    "blank lines after": lambda content: content + b"\n\n",
    "semicolons": lambda content: content.replace(b",", b";"),
    "first line padded": lambda content: content.replace(b"\n", b",\n", 1),
    "first line quoted": lambda content: b'"' + content.replace(b"\n", b'",""\n', 1),
}


@pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_version_1_opens(save):
    assert recognise(Source.from_bytes("r", save(RELEASE_1)[:40]))
    release = parse_release(save(RELEASE_1), "r.csv")
    assert release.mechanism == MECHANISM
    assert release_bytes(release) == RELEASE_1
    named = restore_names(release, parse_key(b"\xef\xbb\xbf" + KEY_1, "key.json"))
    assert named.names == ("/café", "/home")
    assert named.head(9) == [[1, 0], [None, None], [None, 1]]
    assert parse_release(save(ESCAPED_1), "r.csv").names == ("=1+1", "a, 5%")


@given(
    st.data(),
    st.lists(st.text() | st.text("=+-@'\"%2C;, \t\r\n"), min_size=1, max_size=4, unique=True),
)
def test_any_names_and_cells_come_back_exactly(data, names):
    row = st.lists(st.sampled_from([0, 1, None]), min_size=len(names), max_size=len(names))
    table = data.draw(st.lists(row, min_size=1, max_size=9))
    content = release_bytes(release_of(table, names, MECHANISM))
    release = parse_release(content, "r.csv")
    assert (list(release.names), release.head(9)) == (names, table)
    header = list(csv.reader(io.StringIO(content.decode())))[1]
    assert len(header) == len(names)
    assert not any(cell.lstrip().startswith(tuple("=+-@0123456789")) for cell in header)
    key = Key("1", {f"c{place}": name for place, name in enumerate(names)})
    assert parse_key(key_bytes(key), "key.json") == key


def test_a_drawn_release_survives_in_batches(monkeypatch):
    monkeypatch.setattr(release_file, "_BATCH_CELLS", 500)
    release, _ = replace_columns(
        draw_release(baskets_of(["ab", "c"], [600, 401]), Mechanism.srrcr())
    )
    content = release_bytes(release)
    read = parse_release(content, "r.csv")
    assert (read.mechanism, read.key_id) == (release.mechanism, release.key_id)
    assert read.head(1001) == release.head(1001)
    lines = content.split(b"\n")
    lines[899] = b"0,1,x"
    with pytest.raises(InputError, match="line 900: Cell 3"):
        parse_release(b"\n".join(lines), "r.csv")


def test_a_whole_last_row_needs_no_line_end():
    assert parse_release(RELEASE_1[:-1] + b"0", "r.csv").head(9)[-1] == [1, 0]


def test_every_truncation_is_noticed():
    for size in range(len(RELEASE_1)):
        with pytest.raises(InputError, match=r"cut short|starts with"):
            parse_release(RELEASE_1[:size], "r.csv")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"release 1", b"release 2", "version 2.*Upgrade"),
        (b"keep=0.5", b"keep=0.75", "line 1: .*add up to 1"),
        (b"keep=0.5", b"keep=nan", "line 1: .*add up to 1"),
        (b"rows=3", b"", "line 1: .*lacks 'rows'"),
        (b"rows=3", b"rows=x", "line 1: The first line is damaged"),
        (b"rows=3", b"rows=99999999999999999999", "cut short"),
        (b"rows=3", b"rows=2", "line 5: There are more rows"),
        (b"c1,c2", b"c1,c1", "line 2: Expected 2 distinct"),
        (b"c1,c2", b"c1,\xe9", "line 2: .*UTF-8"),
        (b"0,1\n", b"0,2\n", "line 3: Cell 2 must be 0, 1 or empty"),
        (b"0,1\n", b"01,\n", "line 3: Cell 1"),
        (b"0,1\n,\n", b"0,1,\n\n", "line 3: Expected 2 cells, not 3"),
        (b"0.125 null=0.125", b"0.25 null=0", "line 4: Cell 1 must be 0 or 1"),
    ],
)
def test_damage_is_named(old, new, message):
    with pytest.raises(InputError, match=f"r.csv.*{message}"):
        parse_release(RELEASE_1.replace(old, new), "r.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RELEASE_1, "line 1: This is not a key"),
        (b"[]", "not a key"),
        (KEY_1.replace(b": 1", b": 2"), "version 2"),
        (KEY_1.replace(b"/caf\xc3\xa9", b"/home"), "distinct names"),
    ],
)
def test_bad_keys(content, message):
    with pytest.raises(InputError, match=f"key.json.*{message}"):
        parse_key(content, "key.json")


def test_previews_and_clear_data_are_never_written():
    tried = preview(baskets_of(["ab"], [9]), MECHANISM)
    for unsafe in (tried, replace_columns(tried)[0], clear(["ab"])):
        with pytest.raises(InputError, match="Only a release can be saved"):
            release_bytes(unsafe)
