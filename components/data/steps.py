"""The five steps from a log's lines to sessions, side by side."""

from collections.abc import Mapping

from markupsafe import Markup

from veilflow.components.data.fields import reading_field
from veilflow.components.markup import tag
from veilflow.core.dataset import LineAccount
from veilflow.core.weblog.parameters import LOG_STEPS
from veilflow.core.weblog.steps import Step

FIVE_STEPS = ("filter", "robots", "visitors", "sessions", "paths")


def step_cards(account: LineAccount | None, given: Mapping[str, str] | None) -> Markup:
    """With the options that were `given`, each step shows its settings too."""
    done = {step.name: step for step in account.steps} if account else {}
    cards = []
    for number, name in enumerate(FIVE_STEPS, 1):
        settings = LOG_STEPS[name].settings if given is not None else ()
        fields = (reading_field(one, given or {}, with_help=False) for one in settings)
        title = tag("h3", tag("i", number), LOG_STEPS[name].title)
        counts = _counts(done[name]) if name in done else tag("div")
        cards.append(tag("li.step", title, counts, tag("div.stack", *fields), data_step=name))
    return tag("ol.five-steps", *cards, aria_label="From lines to sessions")


def _counts(step: Step) -> Markup:
    if step.name == "paths":
        figure, noun = step.added, "pages added"
    elif step.name == "visitors":
        figure, noun = sum(step.found.values()), "visitors"
    elif step.name == "sessions":
        figure, noun = step.found["sessions"], "sessions"
    else:
        figure, noun = sum(step.dropped.values()), f"of {step.taken:,} dropped"
    headline = tag("p", tag("b", f"{figure:,}"), f" {noun}")
    return tag("div", headline, tag("small", step.summary))
