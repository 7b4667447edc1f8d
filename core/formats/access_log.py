"""Access logs in the common and combined formats of Apache and nginx."""

import re
from collections.abc import Sequence

from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source

# The client or a list of forwarded addresses, the identity, and a user name that may hold spaces.
CLIENT = r"^ *[^ ,]+(?:, ?[^ ,]+)* +(?:- +[^ ].*|[^ ]+ +[^ ]+ +)"
_LINE = re.compile(CLIENT + r'\[\d\d?/\w+/\d{4}:[^]]+\] +"')


def recognise(source: Source) -> bool:
    """True if any early line is a request: a log may well start with stray lines."""
    return any(_LINE.match(line[:1000]) for line in source.sample_lines[:200])


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    from veilflow.core.formats.access_log_lines import log_blocks

    return Parts(logs=tuple(log_blocks(source, CLIENT) for source in sources))
