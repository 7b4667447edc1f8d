from itertools import product

from veilflow.core.columns import array_of
from veilflow.core.weblog.pages import page_name, page_names


def test_names_by_array_equal_names_one_by_one():
    words = [b"", b"/", b"/a", b"http://h:1", b"?", b"#", b"%41", b";sid=1", b"\xff", b" "]
    urls = [b"".join(some) for some in product(words, repeat=4)]
    assert page_names(array_of(urls)).to_pylist() == [page_name(url).encode() for url in urls]
