"""Small random logs with all that is judged on a whole log: proxies, ids, hosts and referrers."""

import random

from oracles.sessions import line

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def awkward_logs(seed, lines=400):
    """The text of three files whose visits span them, and reading options."""
    draw = random.Random(seed)
    proxied = draw.choice([0, 0, 0.85, 0.9, 0.95, 1])
    agents = draw.choice([["A", "B", "C", "-", GOOGLEBOT]] * 3 + [["-"], ["-", "--", GOOGLEBOT]])
    cookies = draw.choice(["none", "none", "lasting", "lasting", "fleeting"])
    hosts = draw.choice(
        [[""], [""], ["a.example"] * 12 + ["b.example"], ["a.example", "b.example", ""]]
    )
    pages = [f"/{int(draw.paretovariate(0.7))}" for _ in range(99)] + ["/", "/é?id=1", "/a.png"]
    rows = []
    for number in range(lines):
        address = "10.0.0.1" if draw.random() < proxied else f"192.0.2.{draw.randrange(15)}"
        key = {"none": "", "lasting": draw.choice(["", draw.randrange(20)]), "fleeting": number}
        text = line(
            "/robots.txt" if draw.random() < 0.01 else draw.choice(pages),
            address=address,
            agent=draw.choice(agents),
            second=60 * (number // 8 + draw.randrange(3)),
            status=draw.choice([200] * 9 + [404]),
            tail=f' "sid={key[cookies]}" "{draw.choice(hosts)}"',
        )
        site = draw.choice(["a.example", "a.example", "c.example"])
        text = text.replace('512 "-"', f'512 "https://{site}{draw.choice(pages)}"')
        rows.append(draw.choice(["odd\n", "\n"]) if draw.random() < 0.02 else text)
    files = ["".join(rows[n * lines // 3 : (n + 1) * lines // 3]) for n in range(3)]
    draw.shuffle(files)
    choices = {
        "robots": ["agent", "keep"],
        "robot_pace": [2, 3],
        "visitors": ["agent", "address"],
        "session_keys": ["sid", "absent"],
        "session_minutes": [2, 5],
        "session_rule": ["idle"],
        "paths": ["complete"],
        "query_keys": ["id"],
        "hosts": ["merge"],
        "groups": ["/1*"],
        "static_endings": ["none"],
    }
    return files, {name: draw.choice(some) for name, some in choices.items() if draw.random() < 0.3}


def summary(data):
    """All that reading a log gives. Visitors are numbered as they come."""
    found, numbers = data.sequences, {}
    owners = [numbers.setdefault(owner, len(numbers)) for owner in found.owners.tolist()]
    return (
        found.to_lists(),
        found.names,
        found.visitors.tolist(),
        owners,
        data.account,
        data.notices,
    )


def counter_rows(count, *given, **settings):
    """The rows and notices that a way of counting gives, or its refusal."""
    try:
        data = count(*given, **settings)
    except ValueError as error:
        return [], str(error)
    one = data.counters
    states, symbols = (*one.states, None), (*one.symbols, None)
    rows = zip(one.source, one.target, one.symbol, one.count.tolist(), strict=True)
    return [(states[a], states[b], symbols[s], number) for a, b, s, number in rows], data.notices
