"""The model behind the page: fitting it in the background, and saying what it assumes."""

import threading
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.jobs import Job
from veilflow.components.markup import tag
from veilflow.components.pages import Request
from veilflow.components.routes.tool import Tool, automaton, counting
from veilflow.core.analysis.routes import mine_routes
from veilflow.core.errors import InputError
from veilflow.core.results import percent
from veilflow.core.routes.parameters import ALPHA1
from veilflow.core.routes.significance import proportion_floor
from veilflow.core.routes.support import prepare_slider

# A district's model is worth waiting for. A longer fit is shown with a simpler model meanwhile.
_PATIENCE_SECONDS = 2.0
_MEANWHILE = "local"
_lock = threading.Lock()


def with_ready_model(request: Request, tool: Tool) -> tuple[Request, Job | None]:
    """The request as it can be answered now, and the fit that it is waiting for, if any.

    This tab stops waiting for fits with other settings of the same data.
    """
    key = tuple(counting(request).values())
    jobs: dict[object, Job] = request.data.derive("fits", dict)
    with _lock:
        for other, job in list(jobs.items()):
            if other != key:
                job.cancel()
            if job.cancelled:
                del jobs[other]
    if request.settings["model"] != "auto" or request.data.network is None:
        return request, None
    meanwhile = replace(request, settings={**request.settings, "model": _MEANWHILE})
    if tool.own_model(request):
        return meanwhile, None
    with _lock:
        fit = jobs[key] = jobs.get(key) or Job(partial(_prepare, request))
    return (request, None) if fit.finished(_PATIENCE_SECONDS) else (meanwhile, fit)


def _prepare(request: Request) -> None:
    """Mining once makes the tables too, so that the page never waits for them."""
    prepare_slider(automaton(request))
    mine_routes(request.data, **counting(request, "support"), max_length=1)


def progress(fit: Job | None) -> Markup:
    if fit is None:
        return Markup()
    return tag(
        "div",
        tag("span", "Fitting destinations. Until then, results use turns only."),
        tag("progress", value=round(fit.done, 2), aria_label="Share of the fit that is done"),
        controls.button("Cancel", {"model": _MEANWHILE}, kind="link", data_name="cancel"),
    )


def assumption(request: Request) -> str:
    try:
        return automaton(request).assumption
    except InputError:
        return ""


def method(request: Request) -> Markup:
    try:
        trips = automaton(request).trips
    except InputError:
        return Markup()
    floor = proportion_floor(trips, ALPHA1.check(request.settings["alpha1"]))
    facts = {
        "Ranges": "They are 95% intervals for sampling error, and do not cover the model's error.",
        "Floor from α₁": f"Routes at or below {percent(floor)} are dropped." if floor else "None.",
        "Go on": "The share of trips on a route that take its last step. Lift compares that with "
        "all trips, and p is the p-value that α₂ tests.",
    }
    return tag("dl", *(tag("dt", term) + tag("dd", text) for term, text in facts.items()))
