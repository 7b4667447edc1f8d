"""The built-in data sets by name, each with the settings at which it shows best."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError
from veilflow.core.examples.figure_one import figure_one
from veilflow.core.examples.helsinki import helsinki
from veilflow.core.examples.shop import shop
from veilflow.core.examples.table_one import table_one


@dataclass(frozen=True)
class Example:
    """`settings` has an entry for each page that offers it: where it departs from the defaults."""

    label: str
    build: Callable[[], Dataset]
    settings: Mapping[str, Mapping[str, object]]


EXAMPLES = {
    "helsinki": Example(
        "Central Helsinki (simulated)",
        helsinki,
        {"routes": {}, "tradeoff": {"patterns": "routes", "support": 0.1, "draws": 2}},
    ),
    "shop": Example(
        "Web shop (simulated)", shop, {"routes": {"confidence": 0.25}, "rules": {}, "tradeoff": {}}
    ),
    "figure1": Example(
        "ACSM paper, Fig. 1", figure_one, {"routes": {"support": 0.1, "show": "all"}}
    ),
    "table1": Example(
        "SRRCR paper, Table 1",
        table_one,
        {
            "routes": {"support": 0.2, "alpha1": 1, "alpha2": 1},
            "rules": {"support": 0.4, "p1": 1, "p2": 0, "p3": 0, "p4": 0},
        },
    ),
}


def examples_for(page: str) -> list[str]:
    """The first is the one that the page opens on."""
    names = [name for name, one in EXAMPLES.items() if page in one.settings or page == "data"]
    # Every method applies to the shop's itemsets; only counters apply to a town's routes.
    return sorted(names, key=lambda name: page == "tradeoff" and name != "shop")


@cache
def example(name: str) -> Dataset:
    """A built-in data set: helsinki, shop, figure1 or table1."""
    if name not in EXAMPLES:
        raise ParameterError(f"There is no example {name}. There are {', '.join(EXAMPLES)}.")
    return EXAMPLES[name].build()
