"""The settings that turn requests into sessions."""

from collections.abc import Iterable
from dataclasses import dataclass

from veilflow.core.parameters import Choice, Number


@dataclass(frozen=True, kw_only=True)
class Names:
    """A setting that lists names: `"id,page"` and `["id", "page"]` alike."""

    name: str
    label: str
    help: str
    default: tuple[str, ...] = ()

    def check(self, value: object) -> tuple[str, ...]:
        if isinstance(value, Iterable) and not isinstance(value, str):
            value = ",".join(map(str, value))
        return tuple(sorted({name.strip() for name in str(value).split(",")} - {""}))


SESSION_MINUTES = Number(
    name="session_minutes",
    label="Session length",
    help="Minutes after which a visitor's next request starts a new session.",
    default=20,
    high=525_600,
    above_low=True,
    share=False,
)
SESSION_RULE = Choice(
    name="session_rule",
    label="Session rule",
    help="Where the session's minutes are counted from.",
    options={"first": "From the session's first request", "idle": "From the previous request"},
)
ROBOTS = Choice(
    name="robots",
    label="Robots",
    help="What to do with requests whose user agent is a known robot.",
    options={"drop": "Drop robots", "keep": "Keep robots"},
)
QUERY_KEYS = Names(
    name="query_keys",
    label="Query keys to keep",
    help="Query keys that tell pages apart, such as id,page. Other keys are removed.",
)


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Checked values of the settings above."""

    session_minutes: float
    session_rule: str
    robots: str
    query_keys: tuple[str, ...]
