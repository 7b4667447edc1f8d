"""Graphs as sparse matrices, and which of their states can be reached."""

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import breadth_first_order

from veilflow.core.arrays import Bools, Floats, Ints


def graph_of(source: Ints, target: Ints, size: int) -> csr_array:
    """Edges may repeat."""
    return rows_by(source, target, np.ones(len(source)), size)


def rows_by(row: Ints, column: Ints, value: Floats, size: int) -> csr_array:
    """A square matrix whose cells are neither sorted nor merged, which saves most of the work."""
    each = np.arange(len(row) + 1, dtype=np.int32)
    by_row = csc_array((value, row.astype(np.int32), each), (size, len(row))).tocsr()
    columns = column[by_row.indices].astype(np.int32, copy=False)
    return csr_array((by_row.data, columns, by_row.indptr), (size, size))


def reached_from_last(graph: csr_array) -> Bools:
    """Which of the other states the last one leads to."""
    reached = np.zeros(graph.shape[0], dtype=bool)
    reached[breadth_first_order(graph, len(reached) - 1, return_predecessors=False)] = True
    return reached[:-1]
