"""The settings at which uploaded data opens, so that its first result is worth looking at."""

import numpy as np

from veilflow.core.analysis.counts import survey_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import VeilflowError
from veilflow.core.evaluation.first_look import first_settings
from veilflow.core.evaluation.lab.sessions import telling_support
from veilflow.core.routes.parameters import SUPPORT

# Visitors scatter far more than drivers do: few steps are taken by most of them.
_FOR_CLICKS = {"support": 0.02, "confidence": 0.15}
# Routes appear once σ is well below the busiest link's share, which is small in a large city.
_PART_OF_BUSIEST = 1 / 3


def route_suggestions(data: Dataset) -> dict[str, object]:
    if data.network is None:
        return {} if data.sequences is None else {**_FOR_CLICKS}
    survey = survey_of(data)
    if survey.obstacle:
        return {}
    support = _PART_OF_BUSIEST * float(np.nanmax(survey.volume)) / survey.trips
    return {"support": min(float(f"{support:.1g}"), SUPPORT.check(SUPPORT.default))}


def rule_suggestions(data: Dataset) -> dict[str, object]:
    try:
        settings, bears_noise = data.derive("first rule settings", lambda: first_settings(data))
    except VeilflowError:
        # The page reports it.
        return {}
    return settings if bears_noise else {**settings, "noise": "none"}


def tradeoff_suggestions(data: Dataset) -> dict[str, object]:
    if data.network is not None:
        return {"patterns": "routes", **route_suggestions(data)}
    return {"support": data.derive("telling support", lambda: telling_support(data))}
