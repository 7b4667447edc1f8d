"""The settings that turn requests into sessions, and the step that each belongs to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from veilflow.core.errors import ParameterError
from veilflow.core.parameters import Choice, Count, Number


@dataclass(frozen=True, kw_only=True)
class Names:
    """A setting that lists names: `"id,page"` and `["id", "page"]` alike. Blank is the default.

    Each name must match the pattern `form`.
    """

    name: str
    label: str
    help: str
    default: tuple[str, ...] = ()
    form: str = ".*"

    def check(self, value: object) -> tuple[str, ...]:
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        given = value if is_list and isinstance(value, Iterable) else re.split("[,\n]", str(value))
        names = tuple(filter(None, dict.fromkeys(str(name).strip() for name in given)))
        for name in names:
            if not re.fullmatch(self.form, name, re.IGNORECASE | re.ASCII):
                raise ParameterError(f"{self.name} cannot hold {name}. {self.help}")
        return names or self.default


@dataclass(frozen=True, kw_only=True)
class Text:
    """A setting that is one line of text."""

    name: str
    label: str
    help: str
    default: str = ""

    def check(self, value: object) -> str:
        return str(value).strip()


_ENDINGS = (
    "css js mjs map wasm webmanifest "
    "apng avif bmp gif ico jpeg jpg png svg tif tiff webp xbm "
    "eot otf ttf woff woff2 "
    "avi flv m3u8 m4a m4s mov mp3 mp4 mpeg mpg ogg swf wav webm"
)

LOG_FORMAT = Text(
    name="log_format",
    label="Log format",
    help="An Apache LogFormat or nginx log_format string, for a layout that is not recognised.",
)
METHODS = Names(
    name="methods",
    label="Methods to keep",
    help="The methods of page views, such as GET,POST, or all.",
    default=("GET",),
    form="[a-z_-]+",
)
STATUSES = Names(
    name="statuses",
    label="Statuses to keep",
    help="The statuses of page views, such as 2xx,304,404, or all.",
    default=("2xx", "304"),
    form=r"[1-5](\d\d|\dx|xx)|all",
)
STATIC_ENDINGS = Names(
    name="static_endings",
    label="Static file endings",
    help="The endings of files that are not pages, such as css,js,png, or none.",
    default=tuple(_ENDINGS.split()),
    form=r"\*?\.?\w+(\.\w+)*",
)
ROBOTS = Choice(
    name="robots",
    label="Robots",
    help="Robots are known by their user agent, or by behaviour such as asking for robots.txt.",
    options={
        "drop": "Drop by agent and behaviour",
        "agent": "Drop by agent only",
        "keep": "Keep robots",
    },
)
ROBOT_PACE = Count(
    name="robot_pace",
    label="Most pages a minute",
    help="A client that views more pages than this within a minute is a robot. Blank is no limit.",
    high=1_000_000,
)
VISITORS = Choice(
    name="visitors",
    label="Visitors",
    help="What tells one visitor from another.",
    options={
        "auto": "Session id, else address and agent",
        "agent": "Address and agent",
        "address": "Address only",
    },
)
SESSION_KEYS = Names(
    name="session_keys",
    label="Session id names",
    help="Cookies or URL parameters that hold a visitor's id. Blank is the usual session ids.",
    form=r"[\w.-]+",
)
SESSION_MINUTES = Number(
    name="session_minutes",
    label="Session length",
    help="Minutes after which a visitor's next request starts a new session.",
    default=20,
    high=525_600,
    above_low=True,
    share=False,
)
SESSION_RULE = Choice(
    name="session_rule",
    label="Session rule",
    help="Where the session's minutes are counted from.",
    options={"first": "From the session's first request", "idle": "From the previous request"},
)
PATHS = Choice(
    name="paths",
    label="Path completion",
    help="Whether to add the pages that referrers show a visitor went back through.",
    options={"logged": "Logged pages only", "complete": "Add the steps back"},
)
QUERY_KEYS = Names(
    name="query_keys",
    label="Query keys to keep",
    help="Query keys that tell pages apart, such as id,page. Other keys are removed.",
)
HOSTS = Choice(
    name="hosts",
    label="Virtual hosts",
    help="Whether one path on two hosts is two pages or one.",
    options={"apart": "Keep their pages apart", "merge": "Merge their pages"},
)
# It ends the notice that hosts stand in front of the pages, which private counters look for.
HOSTS_APART = "If they are one site, set hosts to merge."
GROUPS = Names(
    name="groups",
    label="Page groups",
    help="Patterns such as /product/*,/blog/*. A page is named by the first that it matches.",
)


@dataclass(frozen=True)
class StepSettings:
    """A step's title and settings. Its counts are in the `LineAccount` under the same name."""

    title: str
    settings: tuple[Choice | Count | Names | Number | Text, ...]


LOG_STEPS = {
    "read": StepSettings("Read lines", (LOG_FORMAT,)),
    "filter": StepSettings("Filter", (METHODS, STATUSES, STATIC_ENDINGS)),
    "robots": StepSettings("Robots", (ROBOTS, ROBOT_PACE)),
    "visitors": StepSettings("Visitors", (VISITORS, SESSION_KEYS)),
    "sessions": StepSettings("Sessions", (SESSION_MINUTES, SESSION_RULE)),
    "paths": StepSettings("Path completion", (PATHS,)),
    "pages": StepSettings("Pages", (QUERY_KEYS, HOSTS, GROUPS)),
}
LOG_OPTIONS = tuple(setting for step in LOG_STEPS.values() for setting in step.settings)
# Why a line is dropped, in the order in which the reasons are tried.
REASONS = {
    "malformed": "the line cannot be read",
    "method": "its method is not kept",
    "status": "its status is not kept",
    "static": "it asks for a static file",
    "robot": "its agent is a known robot",
    "behaviour": "its client behaves like a robot",
}


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Checked values of the settings above."""

    log_format: str
    methods: tuple[str, ...]
    statuses: tuple[str, ...]
    static_endings: tuple[str, ...]
    robots: str
    robot_pace: int | None
    visitors: str
    session_keys: tuple[str, ...]
    session_minutes: float
    session_rule: str
    paths: str
    query_keys: tuple[str, ...]
    hosts: str
    groups: tuple[str, ...]
