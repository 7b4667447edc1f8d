"""One name for each page, however its URL was spelled."""

import re
from typing import Any
from unicodedata import normalize
from urllib.parse import quote_from_bytes, unquote_to_bytes

import pyarrow.compute as pc

from veilflow.core.columns import Column, before, captures, each

_SITE = re.compile(rb"^[a-zA-Z]+://[^/]*")
_SESSION_PARAMETER = re.compile(rb";(jsessionid|phpsessid|sessionid|sid)=[^/]*", re.IGNORECASE)
_PATH = "(?:/[A-Za-z0-9_.~+,:=@()-]+)+"
_DRESSED_PATH = f"^(?:[a-zA-Z]+://[^/?#]*)?(?P<path>{_PATH})/*[?]?$"


def without_queries(target: Column, query_keys: tuple[str, ...]) -> Column:
    """The targets with only the given query keys, in a fixed order."""
    if not query_keys:
        return target.map(lambda urls: before(urls, "?"))
    keys = {key.encode() for key in query_keys}

    def shorten(url: bytes) -> bytes:
        path, _, query = url.partition(b"#")[0].partition(b"?")
        pairs = {p for p in query.split(b"&") if unquote_to_bytes(p.partition(b"=")[0]) in keys}
        return path + b"?" + b"&".join(sorted(pairs))

    return target.map(lambda urls: each(urls, shorten))


def page_names(urls: Any) -> Any:
    """`page_name` over an Arrow array. Most URLs are their own name, or hold it as it stands."""
    dressed = pc.invert(pc.match_substring_regex(urls, f"^{_PATH}$"))
    others = urls.filter(dressed)
    paths = captures(others, _DRESSED_PATH)[1]["path"]
    unusual = pc.invert(pc.match_substring_regex(others, _DRESSED_PATH))
    names = each(others.filter(unusual), lambda url: page_name(url).encode())
    return pc.replace_with_mask(urls, dressed, pc.replace_with_mask(paths, unusual, names))


def page_name(url: bytes) -> str:
    """The URL as printable text, without site, fragment, session id or closing slash.

    >>> page_name(b"http://example.org/caf%C3%A9/#menu"), page_name(b"/x%ff")
    ('/café', '/x%FF')
    """
    path, _, query = url.partition(b"#")[0].partition(b"?")
    path = _SESSION_PARAMETER.sub(b"", _SITE.sub(b"", path)).rstrip(b"/")
    name = "/".join(_readable(part, "%/?#") for part in path.split(b"/")) or "/"
    pairs = [_readable(pair, "%&#") for pair in query.split(b"&") if pair]
    name += "?" + "&".join(pairs) if pairs else ""
    return name[:-1] + "%20" if name.endswith(" ") else name


def _readable(part: bytes, reserved: str) -> str:
    """Undo percent escapes, except those of reserved characters and of anything unprintable.

    An accent is joined to its letter, since macOS writes the two apart.
    """
    text = normalize("NFC", unquote_to_bytes(part).decode(errors="surrogateescape"))
    return "".join(
        character
        if character.isprintable() and character not in reserved
        else quote_from_bytes(character.encode(errors="surrogateescape"), safe="")
        for character in text
    )
