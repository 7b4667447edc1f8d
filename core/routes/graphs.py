"""Which states of a graph can be reached."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from veilflow.core.arrays import Bools, Ints, offsets_of


def graph_of(source: Ints, target: Ints, size: int) -> csr_array:
    """Edges may repeat."""
    heads = target[source.argsort(kind="stable")].astype(np.int32)
    rows = offsets_of(np.bincount(source, minlength=size)).astype(np.int32)
    return csr_array((np.ones(len(heads)), heads, rows), shape=(size, size))


def reached_from_last(graph: csr_array) -> Bools:
    """Which of the other states the last one leads to."""
    reached = np.zeros(graph.shape[0], dtype=bool)
    reached[breadth_first_order(graph, len(reached) - 1, return_predecessors=False)] = True
    return reached[:-1]
