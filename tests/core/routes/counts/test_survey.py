from dataclasses import replace

import numpy as np
import pytest

from veilflow.core.analysis.counts import automaton_of, counters_of, survey_of
from veilflow.core.analysis.volumes import link_volumes
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counts.ledger import ledger_of
from veilflow.core.routes.counts.survey import Status
from veilflow.core.routes.street_counts import StreetCounts
from veilflow.core.routes.support import pattern_support
from veilflow.core.sequences import Sequences

from oracles.counts import dataset, streets

X = np.nan
COUNTED, INFERRED, ESTIMATED, ADJUSTED, UNKNOWN = Status
FORK = streets("AJ JB JC")
CROSS = streets("AJ BJ JC JD")
CROSS_TURNS = [[0, 2], [0, 3], [1, 2], [1, 3]]


def counts(volume, period="", turns=None, **others):
    arrays = {name: np.array(values, dtype=float) for name, values in others.items()}
    turns = None if turns is None else np.array(turns)
    return StreetCounts(period=period, volume=np.array(volume, dtype=float), turns=turns, **arrays)


def town(network, volume, **others):
    return dataset(network, counts(volume, **others))


def support(data, route, model="local", **settings):
    return pattern_support(automaton_of(data, model=model, **settings), route.split())


def same(values, expected):
    return values == pytest.approx(expected, nan_ok=True, abs=1e-6)


def test_a_gap_is_shown_at_its_junction_and_named():
    data = town(FORK, [100, 60, 30])
    survey = survey_of(data)
    assert same(survey.imbalance, [X, 10, X, X])
    assert same(survey.throughput, [100, 100, 60, 30])
    assert survey.gates == "Entries and exits come from the boundary links."
    assert "at J: 100 arrive and 90 leave, a gap of 10." in survey.notices[-1]
    assert automaton_of(data).trips == survey.trips == 95
    assert support(data, "AJ JB") == pytest.approx(2 / 3)


def test_balancing_marks_what_it_moved_and_keeps_the_gap_on_show():
    survey = survey_of(town(streets("AJ JB JC DE"), [100, 60, 30, 7]), balance="least-squares")
    assert survey.volume == pytest.approx([1800 / 19, 1200 / 19, 600 / 19, 7], rel=1e-4)
    assert survey.status.tolist() == [ADJUSTED] * 3 + [COUNTED]
    assert survey.imbalance[1] == 10
    assert survey.measured.volume.tolist() == [100, 60, 30, 7]


def test_a_chain_of_uncounted_links_is_inferred():
    survey = survey_of(town(streets("AJ JB JK KL LC"), [100, 70, X, X, X]))
    assert survey.volume.tolist() == [100, 70, 30, 30, 30]
    assert survey.status.tolist() == [COUNTED] * 2 + [INFERRED] * 3
    assert np.isnan(survey.imbalance).all()


def test_a_small_volume_is_inferred_beside_a_huge_one():
    assert survey_of(town(FORK, [5_000_001, 5_000_000, X])).volume[2] == pytest.approx(1, abs=1e-4)


def test_a_chain_between_counts_that_differ_shows_their_gap():
    survey = survey_of(town(streets("AJ JK KB"), [100, X, 90]))
    assert same(survey.volume, [100, 95, 90])
    assert same(survey.imbalance, [X, 5, 5, X])


def test_an_inferred_volume_is_never_negative():
    survey = survey_of(town(FORK, [100, 120, X]))
    assert survey.volume[2] == 0
    assert survey.imbalance[1] == -20


def test_a_bridge_between_two_undetermined_cycles_is_inferred():
    network = streets("YA AB BC BD DC CE EF EG GF FH HZ")
    survey = survey_of(town(network, [90, 90, X, X, X, X, X, X, X, 90, 90]))
    assert survey.status[2:9].tolist() == [ESTIMATED] * 3 + [INFERRED] + [ESTIMATED] * 3
    assert survey.volume[5] == 90
    assert survey.volume[2] + survey.volume[3] == pytest.approx(90)
    assert "leave 6 of 11 links undetermined" in " ".join(survey.notices)


def test_an_uncounted_two_way_street_is_estimated_without_u_turns():
    survey = survey_of(town(streets("AJ JK KB BK KJ JA"), [80, X, 80, 20, X, 20]))
    assert same(survey.volume, [80, 80, 80, 20, 20, 20])
    assert survey.coverage[ESTIMATED] == 2


def test_turn_counts_give_the_links_and_are_mined_as_counted():
    data = town(CROSS, [X] * 4, turns=CROSS_TURNS, turn_volume=[50, 10, 0, 40])
    assert survey_of(data).volume.tolist() == [60, 40, 50, 50]
    assert counters_of(data).emits_targets
    for model in ("local", "paper"):
        assert support(data, "AJ JC", model=model) == pytest.approx(0.5)


def test_link_counts_and_one_turn_give_the_other_turns():
    data = town(CROSS, [60, 40, 50, 50], turns=[[0, 3]], turn_volume=[15])
    assert support(data, "BJ JC") == pytest.approx(0.05)


def test_shares_round_a_loop_give_every_volume():
    network = streets("AJ JK KL LJ KB")
    survey = survey_of(town(network, [X, X, X, X, 30], turns=[[1, 2]], turn_share=[0.25]))
    assert same(survey.volume, [30, 40, 10, 10, 30])
    assert survey.coverage[INFERRED] == 4


def test_turn_counts_that_differ_at_the_ends_of_a_link_name_it():
    data = town(streets("AJ JK KB"), [X] * 3, turns=[[0, 1], [1, 2]], turn_volume=[100, 90])
    assert "at link JK: 100 arrive and 90 leave" in survey_of(data).notices[-1]
    balanced = survey_of(data, balance="least-squares")
    assert balanced.volume == pytest.approx([2 * 9000 / 190] * 3, rel=1e-4)


def test_through_traffic_turns_back_only_in_the_papers_model():
    data = town(streets("AB BA"), [50, 50])
    assert support(data, "AB BA") == 0
    assert support(data, "AB BA", model="paper") == pytest.approx(0.1875)


@pytest.mark.parametrize("model", ["local", "paper"])
def test_no_trip_passes_through_a_zone(model):
    data = town(streets("YJ JZ ZK KY", zones="YZ"), [70, 70, 30, 30])
    assert "zones" in survey_of(data).gates
    assert automaton_of(data, model=model).trips == 100
    assert support(data, "JZ ZK", model=model) == 0


def test_a_banned_turn_carries_nothing_in_street_counts_or_in_counters():
    network = streets("AJ BJ JC JD", banned="AJD")
    rows = [(*link, link, n) for link, n in zip(network.links, [30, 70, 50, 50], strict=True)]
    from_file = Dataset(name="file", network=network, counters=Counters.from_rows(rows))
    for data in (town(network, [30, 70, 50, 50]), from_file):
        assert support(data, "AJ JD") == 0
        assert support(data, "BJ JC") == pytest.approx(0.2)
        assert support(data, "AJ JD", model="paper") == pytest.approx(0.15)


def test_departures_and_arrivals_start_and_end_trips_on_their_links():
    data = town(streets("AJ JK KB"), [60, 100, 75], departed=[60, 40, 0], arrived=[0, 25, 75])
    survey = survey_of(data)
    assert "departed and arrived" in survey.gates
    assert (survey.entries.tolist(), survey.exits.tolist()) == ([60, 40, 0], [0, 25, 75])
    assert support(data, "AJ KB") == pytest.approx(0.45)


def test_with_no_boundary_trips_start_and_end_at_the_gaps():
    survey = survey_of(town(streets("AB BC CA"), [100, 100, 40]))
    assert "the imbalance" in survey.gates
    assert same(survey.junction_entries, [60, 0, 0])
    assert same(survey.junction_exits, [0, 0, 60])
    assert same(survey.imbalance, [-60, 0, 60])


def test_a_gap_among_exact_counts_is_where_trips_end_unless_balancing_is_asked_for():
    data = town(streets("AJ JK KL LB"), [100, 100, 60, 60])
    survey = survey_of(data)
    assert "the boundary links and the imbalance" in survey.gates
    assert same(survey.exits, [0, 40, 0, 60])
    assert "at K: 100 arrive and 60 leave" in survey.notices[-1]
    assert survey_of(data, balance="least-squares").volume == pytest.approx([75] * 4)


@pytest.mark.parametrize(
    ("data", "explanation"),
    [
        (dataset(FORK), "no traffic.*simulate"),
        (town(FORK, [X] * 3), "no volumes.*simulate"),
        (town(FORK, [0, 0, X]), "Every count is zero"),
        (town(FORK, [X] * 3, turns=[[0, 1]], turn_share=[0.4]), "shares but no volumes"),
        (town(FORK, [X] * 3, entries=[9, 0, 0, 0], exits=[0, 0, 9, 0]), "Open the flow file"),
        (town(streets("AB BC CA", zones="ABC"), [9, 8, 7]), "Every node is a zone"),
        (town(streets("AB BC CA"), [900, 900, 900]), "only 0 trips"),
        (town(streets("AJ JB JC BD CE DF EG"), [9] + [X] * 6), "Too few links.*1 of 7"),
    ],
)
def test_counts_that_support_no_routes_say_what_is_missing(data, explanation):
    survey = survey_of(data)
    assert survey.counters is None
    assert set(survey.status) <= {COUNTED, INFERRED, UNKNOWN}
    assert (np.isnan(survey.volume) == (survey.status == UNKNOWN)).all()
    with pytest.raises(InputError, match=f"^town: .*{explanation}") as raised:
        automaton_of(data)
    assert raised.value.cause == survey.obstacle


def test_a_few_counts_are_enough_if_no_traffic_leads_off_them():
    network = streets("AJ JB JC CD CE DE EC DF EF FZ")
    assert automaton_of(town(network, [9, 9] + [X] * 8)).trips == 9
    assert "Too few" in survey_of(town(network, [9] + [X] * 9)).obstacle


DAY = dataset(FORK, counts([100, 70, 30], "am"), counts([50, 10, X], "pm"))


def test_a_link_missing_in_one_period_is_not_zero_there():
    survey = survey_of(DAY)
    assert survey.volume.tolist() == [150, 80, 70]
    assert survey.status.tolist() == [COUNTED, COUNTED, INFERRED]
    assert support(DAY, "JC", period="pm") == pytest.approx(0.8)
    assert automaton_of(DAY, period="") is automaton_of(DAY)


def test_a_total_is_at_least_what_its_periods_counted():
    data = dataset(FORK, counts([90, 90, X], "am"), counts([10, X, 10], "pm"))
    survey = survey_of(data)
    assert same(survey.volume, [100, 90, 10])
    assert "missing in some periods" in " ".join(survey.notices)


def test_turns_listed_in_another_order_and_shares_add_up_by_traffic():
    am = counts([100, X, X], "am", turns=[[0, 1], [0, 2]], turn_share=[0.9, 0.1])
    pm = counts([300, X, X], "pm", turns=[[0, 2], [0, 1]], turn_share=[0.5, 0.5])
    assert same(survey_of(dataset(FORK, am, pm)).volume, [400, 240, 160])


def test_two_periods_differ_where_both_are_known():
    assert link_volumes(DAY, period="pm", against="am").to_frame()["change"].tolist() == [
        -50,
        -60,
        10,
    ]
    thin = dataset(FORK, counts([100, 70, 30], "am"), counts([50, X, X], "pm"))
    assert same(
        link_volumes(thin, period="pm", against="am").to_frame()["change"].to_numpy(), [-50, X, X]
    )


def test_an_unknown_period_lists_the_known_ones():
    with pytest.raises(ParameterError, match=r'no period "noon"\. The periods are "am" and "pm"'):
        automaton_of(DAY, period="noon")


def test_whole_trips_win_over_street_counts():
    trips = Sequences(np.array([0, 1, 0]), np.array([0, 2, 3]), ("AJ", "JB"), np.array([3.0, 1.0]))
    data = replace(DAY, sequences=trips)
    survey = survey_of(data)
    assert automaton_of(data).trips == 4
    assert survey.volume.tolist() == [4, 3, 0]
    assert (survey.entries.tolist(), survey.exits.tolist()) == ([4, 0, 0], [1, 3, 0])


def test_a_counter_file_is_surveyed_with_its_blanks():
    def surveyed(second):
        rows = [("A", "J", "AJ", 100), ("J", "B", "JB", second), ("J", "C", "JC", X)]
        network = streets("AJ JB JC CD")
        return survey_of(Dataset(name="file", network=network, counters=Counters.from_rows(rows)))

    assert same(surveyed(70).volume, [100, 70, 30, X])
    assert surveyed(70).status.tolist() == [COUNTED, COUNTED, INFERRED, UNKNOWN]
    assert same(surveyed(70).exits, [0, 70, 30, 0])
    assert "undetermined" in surveyed(X).obstacle


def test_a_turns_lower_bound_keeps_its_fraction():
    counted = counts([X, X, X], turns=[[0, 1], [0, 2]], turn_volume=[0.75, 2.5])
    assert {0.75, 2.5} <= set(ledger_of(FORK, counted, counted).least.tolist())
