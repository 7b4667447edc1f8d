"""The counts of a data set, made complete, and the automaton that they give."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.progress import report
from veilflow.core.results import percent
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.contexts import Pages, count_contexts
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips, fixed_level, merged
from veilflow.core.routes.counts.from_counters import survey_counters, survey_trips
from veilflow.core.routes.counts.from_streets import survey_streets
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.counts.periods import chosen
from veilflow.core.routes.counts.survey import Survey
from veilflow.core.routes.destinations.evidence import evidence_of
from veilflow.core.routes.destinations.fit import GOOD_GEH, DestinationFit, fit_destinations
from veilflow.core.routes.models import build_automaton, survey_automaton
from veilflow.core.routes.street_counts import StreetCounts


def automaton_of(
    data: Dataset,
    *,
    model: str = parameters.MODEL.default,
    counters: str = parameters.COUNTERS.default,
    period: str | None = None,
    balance: str = BALANCE.default,
) -> Automaton:
    """The probabilistic automaton that `mine_routes` mines.

    `period` is the label of one of `data.periods`; without it, all are added up. Whole trips and
    counters are taken in preference to street counts.
    """
    counting: dict[str, Any] = {"counters": counters, "period": period, "balance": balance}
    if parameters.MODEL.check(model) == "auto" and checked(data).network is not None:
        fit = fit_of(data, **counting)
        return fit.automaton if fit else _local_automaton(data, "local", **counting)
    if pages := pages_of(data, model=model, counters=counters):
        BALANCE.check(balance)
        chosen(data.periods, period)
        if automaton := data.derive("contexts", lambda: _context_automaton(pages)):
            return automaton
    return _local_automaton(data, model, **counting)


def pages_of(data: Dataset, *, model: str, counters: str) -> Pages | None:
    """The pages of sessions, if these settings leave it open how much to remember."""
    trips = checked(data).sequences
    if trips is None or not trips.total or data.network or data.counters:
        return None
    if not model == counters == "auto":
        return None
    return data.derive("pages", lambda: Pages.of(merged(trips)))


def _context_automaton(pages: Pages) -> Automaton | None:
    counted = count_contexts(pages)
    return counted and replace(Automaton.from_counters(counted[0]), assumption=counted[1])


def fit_of(
    data: Dataset,
    *,
    counters: str = parameters.COUNTERS.default,
    period: str | None = None,
    balance: str = BALANCE.default,
) -> DestinationFit | None:
    """The destination-aware model of a road network's counts, and how well it meets them.

    None where the counters remember more than the last street, or do not follow the network.
    """
    counters = fixed_level(counters)
    local = _local_automaton(data, "local", counters=counters, period=period, balance=balance)
    survey, from_trips = survey_of(data, period=period, balance=balance), data.sequences is not None
    given = data.counters
    if given and not given.emits_targets and not set(given.states) <= set(survey.network.junctions):
        return None
    if from_trips and counters not in ("link", "turn"):
        return None
    with_turns = not from_trips or counters == "turn"
    every_turn = from_trips or bool(given and given.emits_targets)

    def fitted() -> DestinationFit | None:
        evidence = evidence_of(survey, with_turns=with_turns, every_turn=every_turn)
        if evidence is None:
            return None
        fit = fit_destinations(*evidence, progress=partial(report, "Fitting destinations"))
        met = f"It meets {percent(fit.share_met)} of the counts (GEH < {GOOD_GEH:g})."
        automaton = fit.automaton.described(
            trips=local.trips,
            assumption=f"{fit.automaton.assumption} {met}",
            notices=(*local.notices, *fit.automaton.notices),
        )
        return replace(fit, automaton=automaton)

    return data.derive(("fit", survey, with_turns), fitted)


def _local_automaton(
    data: Dataset, model: str, *, counters: str, period: str | None, balance: str
) -> Automaton:
    balance = BALANCE.check(balance)
    parameters.COUNTERS.check(counters)
    chosen(checked(data).periods, period)
    try:
        if _has_only_streets(data):
            survey = survey_of(data, period=period, balance=balance)
            return data.derive(
                ("automaton", survey, model), lambda: survey_automaton(survey, model)
            )
        counted = counters_of(data, counters)
        return data.derive(
            ("automaton", counted, model, balance),
            lambda: build_automaton(counted, model, network=data.network, balance=balance),
        )
    except InputError as error:
        raise error.in_file(data.name) from None


def survey_of(
    data: Dataset, *, period: str | None = None, balance: str = BALANCE.default
) -> Survey:
    """What is known of each link's traffic, and how. Counts that are too thin raise no error."""
    network, balance = checked(data).network, BALANCE.check(balance)
    if network is None:
        raise InputError("there is no road network in it, so no links to survey.", file=data.name)
    periods = chosen(data.periods, period)
    if _has_only_streets(data):
        periods = periods or [StreetCounts(volume=np.full(len(network.links), np.nan))]
        return data.derive(
            ("survey", *periods, balance) if data.periods else "survey",
            lambda: survey_streets(network, periods, balance),
        )
    counted = counters_of(data)
    if data.counters is None:
        return data.derive("survey", lambda: survey_trips(network, counted))
    return data.derive(("survey", balance), lambda: survey_counters(network, counted, balance))


def counters_of(data: Dataset, level: str = parameters.COUNTERS.default) -> Counters:
    """The data's own counters, its trips counted at this level, or its street counts completed."""
    trips, level = checked(data).sequences, fixed_level(level)
    if data.counters is not None:
        return data.counters
    if trips is not None and trips.total:
        return data.derive(("counters", level), lambda: count_trips(trips, level, data.network))
    if _has_only_streets(data):
        survey = survey_of(data)
        if survey.counters is not None:
            return survey.counters
        cause = str(survey.obstacle)
    elif data.release is not None:
        cause = "a release holds no order of visits, so it has no routes. Mine its rules."
    else:
        cause = " ".join(["there are no trips or sessions in it.", *data.notices])
    raise InputError(cause, file=data.name)


def unused_level(data: Dataset, counters: str) -> list[str]:
    """A notice if the data was counted before it came, and not at this level."""
    if counters == "auto" or (data.counters is None and data.sequences is not None):
        return []
    if data.counters is not None:
        own = data.counters.level
    else:
        own = "turn" if any(counts.turns is not None for counts in data.periods) else "link"
    notice = (
        f"The setting counters = {counters} needs whole trips or sessions, and was not used. "
        f"The data is counted already, at the level {own}, and is taken as it is."
    )
    return [notice] * (own != counters)


def _has_only_streets(data: Dataset) -> bool:
    has_trips = data.sequences is not None and data.sequences.total > 0
    return data.network is not None and data.counters is None and not has_trips
