"""Each link's traffic and how it is known, as a result that can be saved."""

from dataclasses import dataclass
from typing import Any

from veilflow.core.analysis.counts import survey_of
from veilflow.core.arrays import Ints
from veilflow.core.dataset import Dataset
from veilflow.core.results import Result, plain
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.counts.survey import Status, Survey
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import label


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkVolumes(Result):
    """A row for each link. `earlier` is the period that it is compared with, if any."""

    survey: Survey
    earlier: Survey | None

    def __len__(self) -> int:
        return len(self.survey.volume)

    @property
    def network(self) -> Network:
        return self.survey.network

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        survey, links = self.survey, [self.network.links[row] for row in rows.tolist()]
        numbers = {
            "vehicles": survey.volume,
            "counted": survey.measured.volume,
            "entries": survey.entries,
            "exits": survey.exits,
        }
        if self.earlier is not None:
            numbers["change"] = survey.volume - self.earlier.volume
        return {
            "symbol": links,
            "label": [label(link, self.network) for link in links],
            "status": [Status(status).label for status in survey.status[rows].tolist()],
            **{name: plain(values[rows]) for name, values in numbers.items()},
        }

    def to_dict(self) -> dict[str, Any]:
        return {"gates": self.survey.gates, **self.header(), "links": self.records()}


def link_volumes(
    data: Dataset,
    *,
    period: str | None = None,
    against: str | None = None,
    balance: str = BALANCE.default,
) -> LinkVolumes:
    """The vehicles on each link in a period, and their `change` from the period `against`."""
    survey = survey_of(data, period=period, balance=balance)
    return LinkVolumes(
        survey=survey,
        earlier=survey_of(data, period=against, balance=balance) if against else None,
        settings={"period": period, "against": against, "balance": balance},
        notices=(*data.notices, *survey.notices, *filter(None, [survey.obstacle])),
    )
