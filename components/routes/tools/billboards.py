"""Where to put billboards: to reach the most trips, or the same drivers twice."""

from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import joined, tag
from veilflow.components.pages import Request
from veilflow.components.routes.cards import card
from veilflow.components.routes.marks import Marks
from veilflow.components.routes.tool import Answer, Tool, counting, headline, open_street
from veilflow.core.analysis.questions import billboard_pairs, billboards
from veilflow.core.parameters import Choice
from veilflow.core.results import amount, counted, percent
from veilflow.core.routes.parameters import BILLBOARDS as COUNT
from veilflow.core.routes.questions.pairs import BillboardPairs
from veilflow.core.routes.questions.reach import Billboards

AIM = Choice(
    name="aim",
    label="Aim",
    help="Reach as many trips as possible once, or the same trips twice.",
    options={"most": "The most trips", "twice": "The same drivers twice"},
)


def _controls() -> list[Markup]:
    return [controls.switch(AIM), controls.box(COUNT)]


def _result(request: Request) -> Billboards | BillboardPairs:
    question = billboards if request.settings["aim"] == "most" else billboard_pairs
    return question(request.data, **counting(request, "count"))


def _answer(request: Request) -> Answer:
    found = _result(request)
    rows, total = found.records(), found.automaton.trips
    if isinstance(found, BillboardPairs):
        cards = (
            card(
                row["pair"],
                f"{row['first_label']} and {row['second_label']}",
                percent(row["share"]),
                f"{amount(row['trips'])} trips pass both, and "
                f"{amount(row['either_trips'])} at least one",
            )
            for row in rows
        )
        listing = joined([*cards, tag("p.help", found.summary)])
        return Answer(
            summary=headline(counted(len(rows), "pair")), notices=found.notices, rows=listing
        )
    cards = (
        card(
            [row["symbol"]],
            f"{row['rank']}. {row['label']}",
            percent(row["reached_share"]),
            f"{amount(row['new_trips'])} more trips, of the {amount(row['trips'])} that pass",
        )
        for row in rows
    )
    how = "Each adds the most trips not yet reached. The share is the reach so far."
    return Answer(
        summary=headline(percent(found.gain.sum() / total), f"of {amount(total)} trips pass one"),
        notices=found.notices,
        rows=joined([*cards, tag("p.help", how)]),
        marks=Marks(numbered=[row["symbol"] for row in rows]),
    )


BILLBOARDS = Tool(
    name="billboards",
    title="Billboards",
    help="The streets that together reach the most trips.",
    settings=(AIM, COUNT),
    controls=_controls,
    thresholds=(),
    answer=_answer,
    result=_result,
    act=open_street,
)
