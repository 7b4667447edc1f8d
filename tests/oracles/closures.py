"""Closures trip by trip, with no matrices: list every trip, and search a detour for each."""

import heapq
from collections import Counter


def all_trips(automaton):
    """Every trip of an automaton that has no cycle, with its number."""
    moves = list(zip(automaton.source, automaton.target, automaton.symbol, strict=True))
    waiting = [(state, (), automaton.trips * share) for state, share in enumerate(automaton.start)]
    while waiting:
        state, trip, count = waiting.pop()
        if count and automaton.stop[state]:
            yield trip, count * automaton.stop[state]
        for (source, target, symbol), chance in zip(moves, automaton.probability, strict=True):
            if count and source == state:
                waiting.append((target, (*trip, automaton.symbols[symbol]), count * chance))


def fastest(network, closed, origin, destination):
    """The route with the fewest U-turns, and among those the least time."""
    links, tail, head = network.links, network.tail, network.head
    queue = [(0, network.seconds[n], (n,)) for n in range(len(links)) if tail[n] == origin]
    heapq.heapify(queue)
    seen = set()
    while queue:
        u_turns, seconds, route = heapq.heappop(queue)
        if (link := route[-1]) in seen or links[link] in closed:
            continue
        seen.add(link)
        if head[link] == destination:
            return [links[step] for step in route]
        for onward in network.allowed_turns[network.allowed_turns[:, 0] == link, 1]:
            cost = u_turns + (head[onward] == tail[link]), seconds + network.seconds[onward]
            heapq.heappush(queue, (*cost, (*route, onward)))
    return None


def after_closing(network, trips, closed):
    """Vehicles by link, trips re-routed and trips stranded."""
    flows, rerouted, stranded = Counter(), 0, 0
    for trip, count in trips:
        route = trip
        if set(trip) & set(closed):
            first, last = network.link_index[trip[0]], network.link_index[trip[-1]]
            route = fastest(network, closed, network.tail[first], network.head[last])
            rerouted += count * (route is not None)
            stranded += count * (route is None)
        for link in route or ():
            flows[link] += count
    return [flows[link] for link in network.links], rerouted, stranded
