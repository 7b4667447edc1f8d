"""Requests as columns: what every log format is read into."""

from dataclasses import dataclass

from veilflow.core.arrays import Ints
from veilflow.core.columns import Column


@dataclass(frozen=True, eq=False, kw_only=True)
class Requests:
    """A block of a log. `time` is in milliseconds since 1970 UTC; an absent field is empty.

    `target` is the URL as the client sent it, `forwarded` the X-Forwarded-For header, `cookie` the
    Cookie header, and `session` a field that holds nothing but a session's or visitor's id.
    """

    time: Ints
    status: Ints
    method: Column
    target: Column
    address: Column
    forwarded: Column
    agent: Column
    referrer: Column
    host: Column
    cookie: Column
    session: Column
