"""Table 1 of Wu and Xiao's paper: 14 requests by 5 visitors."""

from dataclasses import replace

from veilflow.core.dataset import Dataset
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

# Each visitor's requests as (page, minute). The addresses are from the range kept for examples.
VISITS = {
    "192.0.2.1": ((1, 1), (2, 5), (4, 16)),
    "192.0.2.2": ((1, 10), (3, 12), (4, 15), (5, 19)),
    "192.0.2.3": ((2, 11), (5, 13)),
    "192.0.2.4": ((2, 11), (4, 17)),
    "192.0.2.5": ((1, 15), (3, 19), (5, 25)),
}


def table_one() -> Dataset:
    """The table as an access log, read like any other. Its sessions are the paper's Table 2."""
    log = "".join(
        f'{address} - - [01/Jan/2012:00:{minute:02}:00 +0000] "GET Page{page} HTTP/1.1" 200 -\n'
        for address, requests in VISITS.items()
        for page, minute in requests
    )
    return replace(
        read(Source.from_bytes("table-1.log", log.encode())),
        name="Table 1 of the SRRCR paper",
        about="The 14 requests of Table 1 in Wu and Xiao, “A Privacy Preserving Data Mining "
        "Scheme Based on Network User's Behavior”. They form five sessions.",
    )
