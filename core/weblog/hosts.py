"""Pages on several virtual hosts, and the pages that referrers name."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.columns import Column, each, side_by_side
from veilflow.core.weblog.pages import page_name, page_names

MAIN_HOST_SHARE = 0.9
_URL = "^(/|(?i:https?)://)"


def host_in(url: Column) -> Column:
    """The host of each absolute URL."""
    if not url.matches("^[a-zA-Z]").any():
        return Column.filled(len(url.codes))
    return url.extract("^[a-zA-Z]+://(?:[^/?#]*@)?(?P<host>[^/?#]*)")


def plain_hosts(host: Column) -> Column:
    """Hosts in lower case, without `www.` or a port."""
    bare = host.extract(r"^(?i:www\.)?(?:[-_]|(?P<host>[^/?#]*?))\.?(?::\d+)?$")
    return Column.joined(
        [bare.map(lambda hosts: each(hosts, lambda host: _printable(host.lower())))]
    )


def views_by_host(host: Column) -> dict[bytes, int]:
    """The logged hosts, busiest first."""
    counts = np.bincount(host.codes, minlength=len(host.values)).tolist()
    pairs = sorted(zip(host.values.to_pylist(), counts, strict=True), key=lambda pair: -pair[1])
    return {name: count for name, count in pairs if name and count}


def unnamed_hosts(views: dict[bytes, int], rule: str) -> set[bytes]:
    """The hosts whose pages are named by path alone.

    A client can send any host, so a few stray ones must not rename every page of the main one.
    """
    least = 0 if rule == "merge" else MAIN_HOST_SHARE * sum(views.values())
    return {host for host, count in views.items() if count >= least}


def pages_on(host: Column, url: Column, unnamed: Collection[bytes]) -> Column:
    """Each row's page, with its host in front unless that is one of the unnamed."""
    prefix = host.map(lambda hosts: each(hosts, lambda name: b"" if name in unnamed else name))
    page = url.map(page_names)
    return Column.joined([side_by_side(prefix, b"", page) if prefix.present.any() else page])


def referring_sites(
    referrer: Column, host: Column, pages: Any, first_views: Ints
) -> tuple[Counter[bytes], Counter[bytes]]:
    """The sites that refer in mid-visit where no host is logged: from `pages`, and in all."""
    site, paths = plain_hosts(host_in(referrer)), referrer.map(page_names)
    votes = referrer.matches(_URL) & site.present & ~host.present
    votes[first_views] = False
    inner = votes & (paths.codes_in(pages) >= 0) & ~paths.matches("^/$")
    return Counter(views_by_host(site[inner])), Counter(views_by_host(site[votes]))


def referred_pages(referrer: Column, host: Column, pages: Any, unnamed: set[bytes]) -> Ints:
    """The place among `pages` of each row's referrer, or -1 if it is no page of the log."""
    referred = pages_on(plain_hosts(host_in(referrer)).otherwise(host), referrer, unnamed)
    return np.where(referrer.matches(_URL), referred.codes_in(pages), -1)


def _printable(host: bytes) -> bytes:
    return page_name(b"/" + host)[1:].encode()
