"""Logs straight to counters, without the sessions ever being in one place."""

from typing import Any

from veilflow.core.analysis.sharing import way_to_count
from veilflow.core.dataset import Dataset
from veilflow.core.formats.parameters import READ_OPTIONS
from veilflow.core.formats.reading import read
from veilflow.core.placement import placed


def count_logs(*sources: object, scheduler: str | None = None, **settings: Any) -> Dataset:
    """As `count(read(...))`, in memory that grows with the pages and counters but not the lines.

    It takes the keywords of both. Only with `epsilon` are the sessions gathered.
    """
    options = {one.name: settings.pop(one.name) for one in READ_OPTIONS if one.name in settings}
    count = way_to_count(**settings)
    with placed(scheduler, is_whole=settings.get("epsilon") is not None) as placement:
        return count(read(*sources, scheduler=placement, **options))
