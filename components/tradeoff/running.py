"""The sweep behind the page: started when the sliders rest, and run in the background."""

import threading
from dataclasses import dataclass, replace

from cachetools import LRUCache
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.jobs import Job, asker
from veilflow.components.markup import tag
from veilflow.components.pages import Request
from veilflow.components.tradeoff.settings import shown_methods, sweep_settings
from veilflow.core.evaluation.lab.comparison import Comparison
from veilflow.core.evaluation.lab.sweep import Sweep

_TABS_KEPT, _SWEEPS_FOR_A_TAB = 64, 6
_lock = threading.Lock()


@dataclass(eq=False)
class Run:
    """`asked` counts the requests since the tab last asked for another sweep."""

    sweep: Sweep
    asked: int = 0
    job: Job | None = None
    follows_a_change: bool = False

    @property
    def active(self) -> bool:
        return self.job is not None and not self.job.cancelled and not self.job.finished(0)


def run_for(request: Request) -> Run:
    """A drag asks for each position once, so a sweep starts only when it is asked for again.

    This tab's other sweeps of the same data are cancelled, and keep what they have measured.
    """
    settings = sweep_settings(request.settings)
    tabs: LRUCache[object, LRUCache[str, Run]] = request.data.derive(
        "sweeps", lambda: LRUCache(_TABS_KEPT)
    )
    fresh = Run(Sweep(request.data, **settings))
    wanted = request.settings["sweep"] == "running"
    with _lock:
        runs = tabs.setdefault(asker(), LRUCache(_SWEEPS_FOR_A_TAB))
        latest = next((one for one in list(runs.values()) if one.asked), None)
        run = runs.setdefault(repr(settings), fresh)
        for other in list(runs.values()):
            if other.job and not (other is run and wanted):
                other.job.cancel()
        run.follows_a_change = latest is not None and latest is not run
        if latest and run.follows_a_change:
            latest.asked = 0
        run.asked += 1
        if wanted and run.asked > 1 and not run.sweep.finished and not run.active:
            run.job = Job(run.sweep.run)
    return run


def shown_result(request: Request, run: Run) -> Comparison:
    result, methods = run.sweep.result(f1=request.settings["f1"]), shown_methods(request.settings)
    points = tuple(point for point in result.points if point.option.method in methods)
    return replace(result, points=points, settings={**result.settings, "only": methods})


def progress(request: Request, run: Run) -> Markup:
    if run.sweep.finished:
        return Markup()
    running = request.settings["sweep"] == "running"
    label, change = ("Cancel", "cancelled") if running else ("Go on", "running")
    return tag(
        "div",
        tag("span", "Measuring…" if running else "Cancelled: the points so far."),
        tag(
            "progress", value=round(run.sweep.done, 2), aria_label="Share of the sweep that is done"
        ),
        controls.button(label, {"sweep": change}, kind="link", data_name="cancel"),
    )
