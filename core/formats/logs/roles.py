"""The part that a named field plays in a request, in W3C logs, JSON lines and tables."""

import re
from collections.abc import Iterable
from functools import lru_cache

# The earlier of a role's names wins. They are in lower case, without punctuation.
_NAMES = {
    "time": "startutc timeiso8601 timelocal timestamp timestampms ts datetime edgestarttimestamp "
    "starttime eventtime accesstime timeutc msec time",
    "date": "date",
    "request": "request requestline",
    "method": "method csmethod verb clientrequestmethod",
    "target": "requesturi clientrequesturi urloriginal uri csuri url csuristem uristem "
    "requestpath path urlpath clientrequestpath pageurl pagepath page resource endpoint",
    "query": "csuriquery uriquery querystring query args urlquery",
    "status": "downstreamstatus status scstatus statuscode elbstatuscode edgeresponsestatus "
    "responsecode response code",
    "address": "clientip clienthost cip remoteaddr remoteip remoteaddress remotehost clientaddr "
    "clientaddress clientipaddress ip ipaddress ipaddr sourceip srcip client remote address",
    "forwarded": "xforwardedfor csxforwardedfor forwardedfor xff originalip xrealip "
    "cfconnectingip trueclientip",
    "agent": "useragent csuseragent useragentoriginal clientrequestuseragent agent ua",
    "referrer": "referer referrer csreferer csreferrer clientrequestreferer",
    "host": "xhostheader cshost vhost virtualhost requesthost httphost clientrequesthost host "
    "servername urldomain domain",
    "cookie": "cookie cookies cscookie",
    "session": "sessionid session sessid jsessionid phpsessid sid visitorid cookieid",
}
_ROLES = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}
WRAPPERS = "http|request|req|headers|header|response|res|fields"
_PREFIX = re.compile(f"(?:{WRAPPERS})+?(?=({'|'.join(_ROLES)})$)")


@lru_cache(maxsize=4096)
def role_of(name: str) -> tuple[str, int] | None:
    """The field's role and its rank among that role's names: `http_user_agent` is an agent."""
    key = re.sub(r"[\W_]", "", name[:100].casefold())
    if key in _ROLES:
        return _ROLES[key]
    if wrapped := _PREFIX.match(key):
        role, rank = _ROLES[wrapped[1]]
        return role, rank + len(_ROLES)
    return None


def roles_of(names: Iterable[str]) -> dict[str, int]:
    """For each role, the place of the name that fits it best."""
    ranked = sorted((role, place) for place, name in enumerate(names) if (role := role_of(name)))
    places = {role: place for (role, _), place in reversed(ranked)}
    if "host" in places and places.keys().isdisjoint({"address", "forwarded", "session"}):
        # As in the common log format, whose "host" is the client.
        places["address"] = places.pop("host")
    return places


def lacking(roles: Iterable[str]) -> str | None:
    """What fields with these roles lack to make sessions, if anything."""
    needs = {
        "time": {"time", "date"},
        "URL": {"request", "target"},
        "client address or session id": {"address", "forwarded", "session", "cookie"},
    }
    held = set(roles)
    return next((need for need, ways in needs.items() if ways.isdisjoint(held)), None)
