"""Find how people move through a town or a web site without tracking anyone."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from veilflow.core.analysis.counts import automaton_of as automaton_of
    from veilflow.core.analysis.counts import survey_of as survey_of
    from veilflow.core.analysis.questions import billboard_pairs as billboard_pairs
    from veilflow.core.analysis.questions import billboards as billboards
    from veilflow.core.analysis.questions import enough_data as enough_data
    from veilflow.core.analysis.questions import explain as explain
    from veilflow.core.analysis.questions import find_streets as find_streets
    from veilflow.core.analysis.questions import select_link as select_link
    from veilflow.core.analysis.questions import threshold_curves as threshold_curves
    from veilflow.core.analysis.questions import trip_matrix as trip_matrix
    from veilflow.core.analysis.routes import mine_routes as mine_routes
    from veilflow.core.analysis.rules import itemset_support as itemset_support
    from veilflow.core.analysis.rules import mine_itemsets as mine_itemsets
    from veilflow.core.analysis.rules import mine_rules as mine_rules
    from veilflow.core.analysis.rules import randomize as randomize
    from veilflow.core.analysis.sessions import rejects_of as rejects_of
    from veilflow.core.analysis.sharing import count as count
    from veilflow.core.analysis.simulation import simulate as simulate
    from veilflow.core.analysis.volumes import link_volumes as link_volumes
    from veilflow.core.analysis.what_if import what_if as what_if
    from veilflow.core.errors import VeilflowError as VeilflowError
    from veilflow.core.evaluation.adviser import advise as advise
    from veilflow.core.evaluation.lab.sweep import compare as compare
    from veilflow.core.evaluation.routes import score_routes as score_routes
    from veilflow.core.examples.catalogue import example as example
    from veilflow.core.formats.logs.counting import count_logs as count_logs
    from veilflow.core.formats.network_saving import save_network as save_network
    from veilflow.core.formats.reading import read as read
    from veilflow.core.formats.saving import read_items as read_items
    from veilflow.core.formats.saving import read_key as read_key
    from veilflow.core.formats.saving import save as save
    from veilflow.core.formats.saving import save_counters as save_counters
    from veilflow.core.formats.saving import save_release as save_release
    from veilflow.core.routes.significance import required_trips as required_trips
    from veilflow.core.routes.support import pattern_support as pattern_support

# Each name is imported on first use, so that a command starts without the libraries it never needs.
_MODULES = {
    "VeilflowError": "errors",
    "advise": "evaluation.adviser",
    "automaton_of": "analysis.counts",
    "billboard_pairs": "analysis.questions",
    "billboards": "analysis.questions",
    "compare": "evaluation.lab.sweep",
    "count": "analysis.sharing",
    "count_logs": "formats.logs.counting",
    "enough_data": "analysis.questions",
    "example": "examples.catalogue",
    "explain": "analysis.questions",
    "find_streets": "analysis.questions",
    "itemset_support": "analysis.rules",
    "link_volumes": "analysis.volumes",
    "mine_itemsets": "analysis.rules",
    "mine_routes": "analysis.routes",
    "mine_rules": "analysis.rules",
    "pattern_support": "routes.support",
    "randomize": "analysis.rules",
    "read": "formats.reading",
    "read_items": "formats.saving",
    "read_key": "formats.saving",
    "rejects_of": "analysis.sessions",
    "required_trips": "routes.significance",
    "save": "formats.saving",
    "save_counters": "formats.saving",
    "save_network": "formats.network_saving",
    "save_release": "formats.saving",
    "score_routes": "evaluation.routes",
    "select_link": "analysis.questions",
    "simulate": "analysis.simulation",
    "survey_of": "analysis.counts",
    "threshold_curves": "analysis.questions",
    "trip_matrix": "analysis.questions",
    "what_if": "analysis.what_if",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'veilflow' has no attribute {name!r}")
        return getattr(import_module(f"veilflow.core.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
