"""A planner's questions, answered with dense matrices and by looking at each trip."""

import random
from collections import Counter

import numpy as np

from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters

from oracles.automata import random_rows

KINDS = ["any", "streets", "corridors", "pages", "mixture", "parts"]
PARTS = ("upstream", "selected", "between", "downstream")


def rows_of(seed, kind):
    """The kind "parts" has separate automata over the same symbols, which need not be chains."""
    if kind != "parts":
        return random_rows(seed, kind)
    return [
        (source and f"{source}.{part}", target and f"{target}.{part}", symbol, count)
        for part, own in enumerate(("any", "any", "streets"))
        for source, target, symbol, count in random_rows(seed + part, own)
    ]


def automaton(rows):
    return Automaton.from_counters(Counters.from_rows(rows))


def state_names(rows):
    """In the order of `DenseAutomaton`."""
    names = {state for row in rows for state in row[:2] if state is not None}
    return sorted(names | {"(start)" for row in rows if row[0] is None and row[2]})


def entering(rows, dense):
    """For each gate, where its trips stand once they have entered.

    A page's state is named as the page, without its slash, and in a mixture after its chain.
    """
    names = state_names(rows)
    if "(start)" in names:
        return {page: dense.start @ dense.gamma[page] for page in dense.symbols}
    return {name: dense.start * (np.array(names) == name) for name in names}


def by_exit(rows, values):
    names = state_names(rows)
    totals = Counter()
    for name, value in zip(names, values, strict=True):
        totals["/" + name.rpartition(":")[2] if "(start)" in names else name] += value
    return totals


def dense_matrix(rows, dense):
    ending = np.linalg.inv(np.eye(len(dense.start)) - dense.tau) * dense.stop
    return {
        (entry, gate): share
        for entry, start in entering(rows, dense).items()
        for gate, share in by_exit(rows, start @ ending).items()
    }


def dense_selection(rows, dense, stops):
    """Shares of all trips, from the product of the automaton with the number of stops made."""
    size, last = len(dense.start), len(stops)

    def layered(symbol):
        step = np.zeros((last + 1, last + 1))
        for made in range(last + 1):
            step[made, made + (made < last and symbol in stops[made])] = 1
        return np.kron(step, dense.gamma[symbol])

    moves = {symbol: layered(symbol) for symbol in dense.symbols}
    inverse = np.linalg.inv(np.eye(size * (last + 1)) - sum(moves.values()))
    start = np.kron(np.eye(last + 1)[0], dense.start)
    visits = start @ inverse
    success = inverse @ np.kron(np.eye(last + 1)[last], dense.stop)
    ended = visits.reshape(last + 1, size) * dense.stop
    shares = Counter({("reached", stop): ended[stop + 1 :].sum() for stop in range(last)})
    for symbol, move in moves.items():
        for made, flow in enumerate((visits * (move @ success)).reshape(-1, size).sum(axis=1)):
            shares[part_of(symbol, made, stops), symbol] += flow
    names = state_names(rows)
    if "(start)" in names:
        shares.update({("entry", page): start @ move @ success for page, move in moves.items()})
    else:
        shares.update({("entry", name): (start * success)[at] for at, name in enumerate(names)})
    shares.update({("exit", gate): share for gate, share in by_exit(rows, ended[last]).items()})
    return shares


def part_of(symbol, made, stops):
    if made == len(stops):
        return "downstream"
    if symbol in stops[made]:
        return "selected"
    return "between" if made else "upstream"


def counted_selection(trips, stops):
    """For each quantity, its total and its sum of squares over (entry, symbols, exit) trips."""
    totals, squares = Counter(), Counter()
    for entry, symbols, leaves in trips:
        made, own = 0, Counter([("entry", entry), ("exit", leaves)])
        for symbol in symbols:
            part = part_of(symbol, made, stops)
            own[part, symbol] += 1
            made += part == "selected"
        if made < len(stops):
            own.clear()
        own.update(("reached", stop) for stop in range(made))
        totals.update(own)
        squares.update({key: count * count for key, count in own.items()})
    return totals, squares


def walked(rows, trips, seed):
    """(entry, symbols, exit) for trips drawn one step at a time, straight from the rows."""
    draw, ways = random.Random(seed), {}
    for source, target, symbol, count in rows:
        options, weights = ways.setdefault(source, ([], []))
        options.append((target, symbol))
        weights.append(count)
    for _ in range(trips):
        steps = draw.choices(*ways[None])
        while steps[-1][0] is not None:
            steps += draw.choices(*ways[steps[-1][0]])
        gate = 1 if steps[0][1] else 0
        yield steps[0][gate], [symbol for _, symbol in steps if symbol], steps[-2][gate]


def dense_reach(dense, symbols):
    """The share of trips absorbed when these symbols absorb."""
    absorbing = sum((dense.gamma[symbol] for symbol in symbols), np.zeros_like(dense.tau))
    system = np.eye(len(dense.start)) - (dense.tau - absorbing)
    return dense.start @ np.linalg.solve(system, absorbing.sum(axis=1))


def kept_by(pattern, start=None, end=None, through=None, min_length=None):
    return (
        (start is None or pattern[0] in start)
        and (end is None or pattern[-1] in end)
        and (through is None or bool(set(pattern) & set(through)))
        and len(pattern) >= (min_length or 1)
    )
