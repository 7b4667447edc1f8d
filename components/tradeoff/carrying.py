"""Take a point's settings to the page that mines with them."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from veilflow.components.pages import Request
from veilflow.core.analysis.private_counts import preview_counters
from veilflow.core.evaluation.lab.methods import Option
from veilflow.core.rules.parameters import P, R


def page_for(request: Request, option: Option) -> str:
    finds_itemsets = request.settings["patterns"] == "itemsets"
    return "rules" if option.local or (finds_itemsets and not option.counters) else "routes"


def address_for(request: Request, option: Option) -> str:
    """Private counters are other data, so a draw of them joins this browser's data sets."""
    page, own = page_for(request, option), option.settings
    settings = request.chosen("data", "support", "max_length")
    if option.local:
        settings |= {"list": "itemsets", "max_items": option.max_items or "", **_noise(own)}
        settings["estimate"] = "em" if option.uses_em else "unbiased"
    elif page == "rules":
        settings |= {"noise": "none", "list": "itemsets"}
    else:
        settings |= {"show": "all", "alpha1": 1, "alpha2": 1}
        if option.noisy:
            counted = preview_counters(request.data, seed=0, **own)
            name = f"{counted.name}, trial of private counters (ε = {option.epsilon:g})"
            settings["data"] = request.workspace.add(replace(counted, name=name))
        else:
            settings |= {"counters": option.counters} if option.counters else {"tool": "truth"}
    return f"/{page}?{urlencode(settings)}"


def _noise(keywords: dict[str, Any]) -> dict[str, Any]:
    if "epsilon" in keywords:
        return {"noise": "epsilon", **keywords}
    parts = (part.name for part in P.parts + R.parts)
    return {"noise": "draws", **dict(zip(parts, keywords["p"] + keywords["r"], strict=True))}
