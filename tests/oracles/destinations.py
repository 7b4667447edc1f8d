"""Traffic by listing every path, one at a time."""

import numpy as np


def path_traffic(moves, group, weight, appeal, *, least=1e-13):
    """Each move's traffic towards each group. A path is dropped once it weighs under `least`."""
    outside, volumes = len(moves.links), np.zeros((appeal.shape[1], len(weight)))
    waiting = [([move], weight[move]) for move in np.flatnonzero(moves.source == outside)]
    while waiting:
        path, product = waiting.pop()
        if moves.target[path[-1]] == outside:
            goal = group[path[-1] - moves.exits.start]
            for move in path:
                volumes[goal, move] += product * appeal[path[0] - moves.entries.start, goal]
        elif product > least:
            onward = np.flatnonzero(moves.source == moves.target[path[-1]])
            waiting += [([*path, move], product * weight[move]) for move in onward]
    return volumes
