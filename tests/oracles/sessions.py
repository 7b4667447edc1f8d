"""Algorithm 1, request by request, and a writer of log lines."""

from datetime import UTC, datetime, timedelta, timezone

START = datetime(2024, 2, 29, 23, 30, tzinfo=UTC)
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"


def line(url="/", *, address="192.0.2.1", second=0, zone=0, agent=BROWSER, status=200, tail=""):
    """A combined log line, `second` seconds after START, on a clock `zone` minutes off UTC."""
    time = (START + timedelta(seconds=second)).astimezone(timezone(timedelta(minutes=zone)))
    stamp = time.strftime(f"%d/{MONTHS.split()[time.month - 1]}/%Y:%H:%M:%S %z")
    return f'{address} - - [{stamp}] "GET {url} HTTP/1.1" {status} 512 "-" "{agent}"{tail}\n'


def sessions(requests, seconds, rule):
    """The sessions of (visitor, second, page) requests, by start and then by visitor."""
    current, found = {}, []
    for visitor, second, page in sorted(requests, key=lambda request: request[1]):
        session = current.get(visitor)
        if session is None or second - session[rule] > seconds:
            session = current[visitor] = {"first": second, "visitor": visitor, "pages": []}
            found.append(session)
        session["idle"] = second
        session["pages"].append(page)
    found.sort(key=lambda session: (session["first"], session["visitor"]))
    return [session["pages"] for session in found]


def hasty(requests, most):
    """The clients of (client, second) requests with more than `most` of them within a minute."""
    return {
        client
        for client, start in requests
        if sum(other == client and 0 <= second - start < 60 for other, second in requests) > most
    }


def visitors(requests, seconds):
    """The visitor of each (client, second, id) request, which must be in order of time."""
    return [
        next(
            (
                ("id", key)
                for other, later, key in requests[place:]
                if key and other == client and later - second <= seconds
            ),
            ("client", client),
        )
        for place, (client, second, _) in enumerate(requests)
    ]
