"""An Apache LogFormat or nginx log_format string as a regular expression."""

import re
from functools import partial

from veilflow.core.errors import ParameterError
from veilflow.core.formats.logs.layouts import Layout
from veilflow.core.formats.logs.patterns import pattern_cuts
from veilflow.core.formats.logs.roles import lacking, role_of, roles_of

# A time may be built of several parts, as in %{%F %T}t.%{msec_frac}t.
_FIELD = re.compile(
    r"(%\{[^}]*\}t(?:[ .:T]?%\{[^}]*\}t)*|%[!\d,<>]*(?:\{[^}]*\})?[<>]?(?:\^..|[a-zA-Z%])"
    r"|\$\{\w+\}|\$\w+)"
)
_APACHE = {
    "a": "remote_addr",
    "h": "remote_host",
    "m": "method",
    "q": "query",
    "r": "request",
    "s": "status",
    "t": "time_local",
    "u": "remote_user",
    "U": "path",
    "v": "server_name",
    "V": "vhost",
}
_SPACED = {"request", "agent", "cookie"}


def own_layout(log_format: str) -> Layout:
    """The string may be bare, or its whole line in the server's configuration."""
    pieces = _FIELD.split(_bare(log_format))
    literals, fields = pieces[::2], pieces[1::2]
    names = [_name(field) for field in fields]
    groups = {place: role for role, place in roles_of(names).items()}
    cookies = {
        place: name.removeprefix("cookie_")
        for place, name in enumerate(names)
        if name.startswith("cookie_")
    }
    if need := lacking([*groups.values(), *("cookie" for _ in cookies)]):
        raise ParameterError(
            f'log_format has no field for the {need}. It looks like %h %l %u %t "%r" %>s %b, '
            'or like $remote_addr [$time_local] "$request" $status.'
        )
    groups |= {place: f"cookie{place}" for place in cookies}
    pattern = "^ *" + re.escape(literals[0])
    for place, (field, name, following) in enumerate(zip(fields, names, literals[1:], strict=True)):
        form = _form(field, name, following[:1] or ("" if place < len(fields) - 1 else "\n"))
        pattern += f"(?P<{groups[place]}>{form})" if place in groups else f"(?:{form})"
        pattern += re.escape(following)
    named = {groups[place]: name for place, name in cookies.items()}
    return Layout("log_format", partial(pattern_cuts, pattern=pattern + r"(?:\s|$)", cookies=named))


def _bare(text: str) -> str:
    if directive := re.fullmatch(r"""log_format\s+\S+\s+(?:escape=\w+\s+)?(['"].*)""", text, re.S):
        text = directive[1]
    if quoted := re.fullmatch(
        r'(?:(?:LogFormat|CustomLog\s+\S+)\s+)?"((?:[^"\\]|\\.)*)"[\s\w-]*;?', text
    ):
        text = quoted[1]
    elif re.fullmatch(r"('[^']*'\s*)+;?", text):
        text = "".join(re.findall("'([^']*)'", text))
    return text.replace('\\"', '"').replace("\\t", "\t").removesuffix("\\n")


def _name(field: str) -> str:
    """The field by nginx's name for it, or by any that has its role."""
    if field.startswith("$"):
        name = field.strip("${}")
        # $request_time and its like are durations.
        return "" if name.endswith("_time") else name
    argument = match[1] if (match := re.search(r"\{([^}]*)\}", field)) else ""
    if field[-1] in "iC" and "^" not in field:
        return f"{'http' if field[-1] == 'i' else 'cookie'}_{argument}"
    if "^" in field or (field[-1] in "ah" and argument == "c"):
        return "remote" if argument == "c" else ""
    # The final status comes before the first.
    return "code" if field[-1] == "s" and ">" not in field else _APACHE.get(field[-1], "")


def _form(field: str, name: str, following: str) -> str:
    """What the field may hold, given the character that follows it."""
    role = (role_of(name) or ("", 0))[0]
    if field == "%%":
        return "%"
    if field == "%t":
        return r"\[[^\]]*\]"
    if role == "time" and following not in ('"', "]"):
        spaces = field.count(" ") if field.startswith("%") else int(name == "time_local")
        return " ".join([r"[^ ]+?"] * (spaces + 1))
    if role == "query" and field.startswith("%"):
        return r'(?:\?[^ "\t]*)?'
    if not following:
        return r'[^ ?"]*'
    if following not in " :\n":
        return f"[^{re.escape(following)}]*"
    if role in _SPACED or name == "remote_user":
        return ".*" if following == "\n" else ".*?"
    # Forwarded addresses and nginx's upstream variables are lists.
    return r"[^ ]*(?:, [^ ]+)*"
