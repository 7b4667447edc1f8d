"""The inputs of reading options. They are no page settings: `assets/upload.js` sends them."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from veilflow.components.markup import joined, tag
from veilflow.core.parameters import Choice
from veilflow.core.weblog.parameters import GROUPS, LOG_FORMAT, ROBOT_PACE, SESSION_KEYS

_EXAMPLES = {GROUPS.name: "/product/*\n/blog/*", LOG_FORMAT.name: '%h %l %u %t "%r" %>s %b'}
_BLANKS = {ROBOT_PACE.name: "No limit", SESSION_KEYS.name: "The usual ones"}


def reading_field(option: Any, given: Mapping[str, str], *, with_help: bool = True) -> Markup:
    own = {"data_reading": option.name, "aria_label": option.label}
    default = option.default
    default = ", ".join(default) if isinstance(default, tuple) else default
    value = given.get(option.name) or ("" if default is None else str(default))
    if isinstance(option, Choice):
        control = tag("select", chosen_options(option.options, value), **own)
    elif option.name in _EXAMPLES:
        control = tag("textarea", value, rows=2, placeholder=_EXAMPLES[option.name], **own)
    else:
        control = tag(
            "input", value=value, placeholder=_BLANKS.get(option.name), spellcheck="false", **own
        )
    help = tag("small", option.help) if with_help else None
    return tag("div.field", tag("label", option.label, control), help, title=option.help)


def chosen_options(labels: Mapping[str, str], chosen: str) -> Markup:
    return joined(
        tag(
            "option",
            label[:1].upper() + label[1:],
            value=key,
            selected="" if key == chosen else None,
        )
        for key, label in labels.items()
    )
