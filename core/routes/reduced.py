"""A few rows and columns of a large sparse matrix's inverse, without a solve for each."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from veilflow.core.arrays import Floats


def trailing_inverse(matrix: csc_array, kept: int) -> Floats:
    """The last `kept` rows and columns of the inverse. The others are eliminated in their order.

    The last rows are moved below an identity block. Their Schur complement then appears in the
    lower factor as it is, and is inverted by dense routines, which are far faster on it.
    """
    cells, size = matrix.tocoo(), matrix.shape[0]
    first = size - kept
    border = np.arange(first, size + kept)
    rows = np.append(np.where(cells.row < first, cells.row, cells.row + kept), border)
    bordered = csc_array(
        (np.append(cells.data, np.ones(len(border))), (rows, np.append(cells.col, border)))
    )
    factors = splu(
        bordered,
        permc_spec="NATURAL",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
        panel_size=1,
        relax=1,
    )
    complement = factors.L[:, factors.perm_c[first:size]][factors.perm_r[size:]]
    inverse: Floats = inv(complement.toarray(), overwrite_a=True, check_finite=False)
    return np.maximum(inverse, 0, out=inverse)
