"""Counter rows to test on: the worked examples, and generated automata."""

import itertools

import numpy as np


def rows(moves, entries, exits):
    """From text such as "0a1:100 1b2:70"."""
    parsed = [(move[0], move[2], move[1], float(move[4:])) for move in moves.split()]
    return (
        [(None, state, None, count) for state, count in entries.items()]
        + parsed
        + [(state, None, None, count) for state, count in exits.items()]
    )


CHAIN = rows("0a1:100 1b2:70 2c3:49", {"0": 100}, {"1": 30, "2": 21, "3": 49})
LOOP = rows("0a1:125 1b2:75 1c3:50 2d3:50 2r0:25", {"0": 100}, {"3": 100})
SEVERAL_TARGETS = rows(
    "0a1:8 0b2:11 0c0:8 1b0:12 2a3:14 3a1:4 3b2:3 3c3:5", {"0": 15}, {"0": 8, "3": 7}
)
ONE_STATE = rows("0a0:100 0b0:100", {"0": 100}, {"0": 100})


def figure_one(after_1a="0", after_2a="0"):
    moves = f"0a2:314 0b1:348 1b2:468 2b0:460 1a{after_1a}:532 2a{after_2a}:540"
    return rows(moves, {"0": 338}, {"0": 338})


def random_rows(seed, kind):
    """`kind` is "any" (shared symbols), "streets" (a symbol a link), "corridors", "pages", or
    "mixture" (pages, with other counts in each of a few chains)."""
    random = np.random.default_rng(seed)
    if kind == "mixture":
        return [
            (source and f"{chain}:{source}", target and f"{chain}:{target}", symbol, count)
            for chain in range(random.integers(2, 5))
            for source, target, symbol, count in _with_trips(random_rows(seed + chain, "pages"))
        ]
    states = [str(state) for state in range(random.integers(2, 8))]
    scale = random.choice([3, 30, 3000])
    links = {(a, b) for a, b in itertools.pairwise(states)}
    extra = random.integers(0, 3 if kind == "corridors" else 2 * len(states))
    links |= {tuple(map(str, random.choice(states, 2))) for _ in range(extra)}

    def count():
        return float(scale * random.uniform(0.2, 2))

    def symbol(number, target):
        shared = "abcd"[random.integers(4)]
        return {"any": shared, "pages": f"/{target}"}.get(kind, f"s{number}")

    moves = [(a, b, symbol(n, b), count()) for n, (a, b) in enumerate(sorted(links))]
    gate_share = 0.15 if kind == "corridors" else 0.5
    entries = [state for state in states if state == "0" or random.random() < gate_share]
    exits = [state for state in states[:-1] if random.random() < gate_share]
    return (
        [(None, state, f"/{state}" if kind == "pages" else None, count()) for state in entries]
        + moves
        + [(state, None, None, count()) for state in exits]
        + [(states[-1], None, None, 3 * count())]
    )


def _with_trips(rows, trips=100):
    entries = sum(count for source, _, _, count in rows if source is None)
    return [(*row[:3], row[3] * trips / entries) for row in rows]


def grid_rows(side, seed, trips=20_000):
    """Turn counts of a square grid of two-way streets. Drivers like to go straight on, never turn
    back, and enter and leave at the edge. Counts are the expected ones, so they balance."""
    random = np.random.default_rng(seed)
    steps = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    inside = {(x, y) for x in range(side) for y in range(side)}
    links = [(at, step) for at in sorted(inside) for step in steps if _moved(at, step) in inside]
    number = {link: index for index, link in enumerate(links)}
    appeal = random.lognormal(0, 1, len(links))
    turn, stop = np.zeros((len(links), len(links))), np.zeros(len(links))
    for (at, step), index in number.items():
        for onward in set(steps) - {(-step[0], -step[1])}:
            weight = 4.0 if onward == step else 1.0
            if (following := number.get((_moved(at, step), onward))) is None:
                stop[index] += weight
            else:
                turn[index, following] = weight * appeal[following]
    total = turn.sum(axis=1) + stop
    turn, stop = turn / total[:, None], stop / total
    from_edge = np.array([_moved(at, (-step[0], -step[1])) not in inside for at, step in links])
    entries = from_edge * appeal**2
    entries *= trips / entries.sum()
    flow = np.linalg.solve(np.eye(len(links)) - turn.T, entries)
    name = [str(index) for index in range(len(links))]
    return (
        [(None, name[i], name[i], entries[i]) for i in np.flatnonzero(entries)]
        + [(name[i], name[j], name[j], flow[i] * turn[i, j]) for i, j in np.argwhere(turn)]
        + [(name[i], None, None, flow[i] * stop[i]) for i in np.flatnonzero(stop)]
    )


def _moved(at, step):
    return at[0] + step[0], at[1] + step[1]
