"""What each step from lines to sessions did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from veilflow.core.weblog.parameters import LOG_STEPS


@dataclass(frozen=True, kw_only=True)
class Step:
    """`taken` lines or page views went in. `name` is a key of `LOG_STEPS`.

    `dropped` is by the keys of `REASONS`, `found` counts what the step made, such as visitors or
    sessions, and `summary` says in a sentence what was done and why.
    """

    name: str
    taken: int
    summary: str
    dropped: Mapping[str, int] = field(default_factory=dict)
    added: int = 0
    found: Mapping[str, int] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return LOG_STEPS[self.name].title

    @property
    def left(self) -> int:
        return self.taken - sum(self.dropped.values()) + self.added
