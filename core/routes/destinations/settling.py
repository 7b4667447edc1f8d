"""Meet counts that agree with each other exactly, which the fit only comes close to."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack
from scipy.sparse.linalg import lsmr

from veilflow.core.arrays import Floats
from veilflow.core.routes.destinations.moves import Moves

# A fit that is further off than this share of all counted traffic has counts that disagree.
_CLOSE = 0.01
_MOST_MOVES = 250_000
_WORK, _MOST_STEPS = 20_000_000, 1_000
_PASSES = 3


def settled(moves: Moves, volumes: Floats) -> Floats:
    """The least relative change to each group's moves that conserves traffic and meets the counts.

    `volumes[g]` is each move's traffic towards group g. No move without traffic gains any.
    """
    group, move = np.nonzero(volumes)
    misfit = np.abs(moves.adds @ volumes.sum(axis=0) - moves.count).sum()
    if misfit > _CLOSE * moves.count.sum() or len(move) > _MOST_MOVES:
        return volumes
    outside, each = len(moves.links), np.arange(len(move))
    ends = np.append(moves.target[move], moves.source[move])
    inside = ends != outside
    state = np.unique((np.tile(group, 2) * outside + ends)[inside], return_inverse=True)[1]
    signs = np.repeat([1.0, -1.0], len(move))[inside]
    conserving = csr_array((signs, (state, np.tile(each, 2)[inside])), (state.max() + 1, len(move)))
    equations = vstack([conserving, moves.adds[:, move]], format="csr")
    wanted = np.append(np.zeros(conserving.shape[0]), moves.count)

    volume = volumes[group, move]
    for _ in range(_PASSES):
        spread = np.sqrt(volume)
        scale = 1 / np.sqrt(np.maximum(abs(equations) @ volume, 1e-12 * volume.max()))
        step = lsmr(
            diags_array(scale) @ equations @ diags_array(spread),
            scale * (wanted - equations @ volume),
            atol=1e-12,
            btol=1e-12,
            maxiter=min(_WORK // len(move), _MOST_STEPS),
        )[0]
        volume = volume + spread * step
        # Only cutting a move off at 0 calls for another pass.
        cut_off, volume = -volume[volume < 0].sum(), np.maximum(volume, 0)
        if cut_off < 1e-9 * volume.max() or len(move) * _MOST_STEPS > _WORK:
            break
    result = np.zeros_like(volumes)
    result[group, move] = volume
    return result
