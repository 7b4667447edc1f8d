"""Fig. 1 of Jacquemont, Jacquenet and Sebban's paper: an automaton of three states."""

from veilflow.core.dataset import Dataset
from veilflow.core.routes.counters import Counters

TRIPS = 100


def figure_one() -> Dataset:
    """The counts that 100 trips are expected to leave, given the figure's probabilities."""
    at_0 = TRIPS / 0.338
    at_1 = 0.348 * at_0
    at_2 = 0.314 * at_0 + 0.468 * at_1
    rows = [
        (None, "0", None, TRIPS),
        ("0", "1", "b", 0.348 * at_0),
        ("0", "2", "a", 0.314 * at_0),
        ("1", "0", "a", 0.532 * at_1),
        ("1", "2", "b", 0.468 * at_1),
        ("2", "0", "a", 0.54 * at_2),
        ("2", "0", "b", 0.46 * at_2),
        ("0", None, None, TRIPS),
    ]
    return Dataset(
        name="Fig. 1 of the ACSM paper",
        counters=Counters.from_rows(rows),
        about="The automaton of Fig. 1 in Jacquemont, Jacquenet and Sebban, “Sequence Mining "
        "Without Sequences”, scaled to 100 trips. The paper's text does not say where a leads "
        "from states 1 and 2; here it leads to 0.",
    )
