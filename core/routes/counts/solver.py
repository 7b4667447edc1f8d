"""Sparse linear equations with too few or too many facts: what they fix, and the nearest fit."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from veilflow.core.arrays import Bools, Floats
from veilflow.core.errors import LimitError
from veilflow.core.progress import report

# Equations give way by this much for each unit of cost, so that those in conflict share their gap.
_GIVE = 1e-10
_STEPS = 200
_CONVERGED = 1e-20
# A value below this share of the largest is a zero that the interior-point method is nearing.
_ZERO = 1e-8
_PROBES = 4


def determined(equations: csr_array) -> Bools:
    """Which unknowns have the same value in every solution.

    A random vector, projected on the null space, is zero exactly there. On a graph these are the
    bridges; the projection also copes with turning shares, which no graph search does.
    """
    equations = equations[np.diff(equations.indptr) > 0]
    probes = np.random.default_rng(0).standard_normal((equations.shape[1], _PROBES))
    if equations.nnz:
        solve = _factorised(equations, np.ones(len(probes)))
        for _ in range(_STEPS):
            step = equations.T @ solve(equations @ probes)
            probes -= step
            if np.abs(step).max() < 1e-11:
                break
    fixed: Bools = np.abs(probes).max(axis=1) < 1e-9
    return fixed


def nearest(equations: csr_array, wanted: Floats, target: Floats, variance: Floats) -> Floats:
    """The x ≥ 0 with `equations` @ x = `wanted` that minimises Σ (x − target)² / variance.

    Equations that cannot all hold are met in the least-squares sense. A negative target is a price
    for each unit, which keeps a value at exactly zero unless it is needed.
    """
    used = np.diff(equations.indptr) > 0
    equations, wanted = equations[used], wanted[used]
    scale = max(np.abs(wanted).max(initial=0), target.max(initial=0))
    if not scale or not equations.nnz:
        return np.maximum(target, 0)
    wanted = wanted / scale
    values = _interior_point(equations, wanted, target / scale, variance)
    values[values < _ZERO] = 0
    # A last correction, in proportion to the values, restores the equations and keeps the zeros.
    return _tidied(_corrected(equations, wanted, values, values) * scale, scale)


def any_solution(equations: csr_array, wanted: Floats) -> Floats:
    """A quick solution that is right only for the unknowns that are `determined`."""
    size = equations.shape[1]
    values = _corrected(equations, wanted, np.zeros(size), np.ones(size))
    return _tidied(values, np.abs(wanted).max(initial=1))


def _corrected(equations: csr_array, wanted: Floats, values: Floats, weights: Floats) -> Floats:
    solve = _factorised(equations, weights)
    for _ in range(3):
        unmet = wanted - equations @ values
        conflict = _GIVE * solve(unmet)
        values = values + weights * (equations.T @ solve(unmet - conflict))
    return values


def _tidied(values: Floats, scale: float) -> Floats:
    return np.maximum(values, 0).round(11 - int(np.log10(scale)))


def _interior_point(
    equations: csr_array, wanted: Floats, target: Floats, variance: Floats
) -> Floats:
    """Mehrotra's predictor and corrector. It takes a few dozen factorisations at any size."""
    values, prices = np.ones(len(target)), np.zeros(len(wanted))
    # Starting as high as a conflict can drive it: from below, the steps would only creep.
    slack = np.full(len(target), 1 / _GIVE)
    for _ in range(_STEPS):
        products = values * slack
        unmet = wanted - equations @ values - _GIVE * prices
        if products.mean() < _CONVERGED and np.abs(unmet).max() < 1e-6:
            return values
        report("Balancing the counts", _share_done(float(products.mean())))
        gradient = (values - target) / variance - equations.T @ prices - slack
        weights = 1 / (1 / variance + slack / values)
        solve, change = _factorised(equations, weights), -products
        for predicting in (True, False):
            pull = weights * (change / values - gradient)
            to_prices = solve(unmet - equations @ pull)
            to_values = pull + weights * (equations.T @ to_prices)
            to_slack = (change - slack * to_values) / values
            step = 0.995 / max(0.995, -(to_values / values).min(), -(to_slack / slack).min())
            if predicting:
                ahead = ((values + step * to_values) * (slack + step * to_slack)).mean()
                change += ahead**3 / products.mean() ** 2 - step * to_values * to_slack
        values += step * to_values
        prices += step * to_prices
        slack += step * to_slack
    raise LimitError(f"The counts could not be made to balance in {_STEPS} steps.")


def _share_done(gap: float) -> float:
    """The gap falls by about the same factor in each step, from 1 / _GIVE."""
    return float(np.clip(np.log(gap * _GIVE) / np.log(_CONVERGED * _GIVE), 0, 1))


def _factorised(equations: csr_array, weights: Floats) -> Callable[[Floats], Floats]:
    normal = equations @ diags_array(weights) @ equations.T
    # The second term keeps the diagonal's margin from being lost in rounding.
    normal += diags_array(_GIVE + 1e-14 * normal.diagonal())
    solve: Callable[[Floats], Floats] = splu(
        normal.tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
        panel_size=1,
        relax=1,
    ).solve
    return solve


def least_squares(equations: csr_array, counts: Floats, least: Floats) -> Floats:
    """The values nearest the counts for which every equation is zero.

    A count's variance is the count itself, as for random arrivals. NaN is free, from `least` up.
    """
    counted = ~np.isnan(counts)
    largest = counts[counted].max(initial=0) or 1
    # A zero may be a dead counter, so it can move as much as a count of one.
    spread = np.maximum(counts, min(1, largest / 100)) / largest
    least = np.where(counted, 0, least)
    variance = np.where(counted, spread, 1e8)
    return least + nearest(equations, -(equations @ least), np.nan_to_num(counts), variance)
