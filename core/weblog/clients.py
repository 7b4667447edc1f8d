"""Steps 2 and 3 within one partition, which holds all the views of its clients."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import array_of
from veilflow.core.weblog.hosts import plain_hosts, views_by_host
from veilflow.core.weblog.parameters import LogOptions
from veilflow.core.weblog.robots import hasty_clients, listed_robots
from veilflow.core.weblog.sessions import MILLISECONDS_A_MINUTE
from veilflow.core.weblog.views import FATE, Fates, Views, dealt, together
from veilflow.core.weblog.visitors import client_numbers, crowded_address, distinct, lent_ids


@dataclass(frozen=True, eq=False)
class Clients:
    """The views, each one's client, and which are in play: not yet known to be a robot's."""

    views: Views
    client: Ints
    in_play: Bools

    @property
    def nbytes(self) -> int:
        return self.views.nbytes + self.client.nbytes + self.in_play.nbytes


@dataclass(frozen=True)
class Census:
    """`counts` add up over partitions. `crowded` holds any address that nearly all views share."""

    counts: Counter[str]
    crowded: Collection[bytes] = ()


@dataclass(frozen=True, eq=False)
class Verdicts(Census):
    """With the views that people made of each host, and the robots' lines and their fates."""

    hosts: Counter[bytes] | None = None
    robots: tuple[Ints, Fates] | None = None


def screened(pieces: Sequence[Views], options: LogOptions) -> tuple[Clients, Census]:
    """A partition, with the listed robots out of play."""
    views = together(pieces)
    in_play = views.is_view
    if options.robots != "keep":
        in_play = in_play & ~listed_robots(views.agent)
    counts = Counter(
        views=_count(views.is_view),
        in_play=_count(in_play),
        with_agent=_count(views.is_view & views.has_agent),
    )
    part = Clients(views, client_numbers(views.address, views.agent), in_play)
    return part, Census(counts, crowded_address(views.address, in_play))


def crowds(part: Clients, addresses: Collection[bytes]) -> dict[bytes, Counter[str]]:
    """How the views in play at each of the addresses are made up."""
    views, found = part.views, {}
    for address in addresses:
        rows = _at(views, address) & part.in_play
        found[address] = Counter(
            views=_count(rows),
            clients=distinct(part.client[rows]),
            without_agent=_count(rows & ~views.has_agent),
            without_id=_count(rows & ~views.id.present),
        )
    return found


def without_robots(
    part: Clients, proxy: bytes | None, options: LogOptions, lists_lines: bool
) -> tuple[Clients, Verdicts]:
    """The views that people made. Clients at the `proxy` are not judged by robots.txt."""
    views, client, rest = part.views, part.client, part.in_play
    fates = np.zeros(len(views), dtype=np.uint8)
    fates[views.is_view & ~rest] = FATE["robot"]
    if options.robots == "drop":
        suspects = client[views.asks if proxy is None else views.asks & ~_at(views, proxy)]
        if pace := options.robot_pace:
            suspects = np.union1d(suspects, hasty_clients(client[rest], views.time[rest], pace))
        fates[rest & np.isin(client, suspects)] = FATE["behaviour"]
    is_robot = fates > 0
    people = views[views.is_view & ~is_robot]
    kept = Clients(people, client[views.is_view & ~is_robot], people.is_view)
    has_id, host = people.id.present, plain_hosts(people.host)
    counts = Counter(
        robot=_count(fates == FATE["robot"]),
        behaviour=_count(fates == FATE["behaviour"]),
        robots=distinct(client[is_robot]),
        views=len(people),
        with_agent=_count(people.has_agent),
        with_id=_count(has_id),
        clients_with_id=distinct(kept.client[has_id]),
        addresses_with_id=distinct(people.address.codes[has_id]),
        without_host=_count(~host.present),
    )
    return kept, Verdicts(
        counts,
        crowded_address(people.address, kept.in_play),
        Counter(views_by_host(host)),
        (views.line[is_robot], fates[is_robot]) if lists_lines else None,
    )


def dealt_by_visitor(
    part: Clients, by_address: bool, hands: int, options: LogOptions
) -> Iterator[Views]:
    """An id may move between clients, so its views are brought together anew."""
    views, limit = part.views, round(options.session_minutes * MILLISECONDS_A_MINUTE)
    ids = lent_ids(views.address.codes if by_address else part.client, views.id, views.time, limit)
    return dealt(replace(views, id=ids), hands, options, by_id=True)


def regrouped(pieces: Sequence[Views]) -> tuple[Clients, int]:
    """A partition that holds all the views of its visitors, and the number of its ids."""
    views = together(pieces)
    if len(pieces) > 1:
        views = views.take(np.argsort(views.line, kind="stable"))
    part = Clients(views, client_numbers(views.address, views.agent), views.is_view)
    return part, distinct(views.id.codes[views.id.present])


def _at(views: Views, address: bytes) -> Bools:
    return views.address.codes_in(array_of([address])) >= 0


def _count(rows: Bools) -> int:
    return int(np.count_nonzero(rows))
