"""Two-site gradient sweeps on the log-likelihood (Han et al. 2018; TN-EDA, Appendix A.2).

At each bond the two cores merge into a matrix A of norm 1, which takes one step,

    A += 2 * rate * (sum_m w_m psi'_m / psi_m - A),

and splits again. A is held transposed, as pair[(right leg, bit), (left leg, bit)]. Work for each
string is in single precision; the cores and the split are in double.
"""

import numpy as np

from tneda._kernels.bits import Bits, Floats, Indices, Words, to_planes
from tneda._kernels.jit import inlined, kernel
from tneda._kernels.lanes import (
    LANES,
    aligned,
    less,
    load,
    power_of_two,
    store,
    total,
    where,
    zeros,
)
from tneda.mps.environments import advance, branches, copy_core
from tneda.mps.linalg import eigh, multiply, work_matrices
from tneda.mps.state import MPS

HALF = LANES // 2  # four sums of this width still fit in the registers
TINY = 1e-15


def train(state: MPS, X: Bits, weights: Floats, *, rate: float, sweeps: int, cutoff: float) -> MPS:
    """The state after `sweeps` sweeps down and back. The weights sum to 1.

    Singular values under `cutoff` times the largest are dropped; with 0, the bonds stay fixed.
    """
    cores, bonds = state.cores.copy(), state.bonds.copy()
    if len(cores) == 1:  # no bond to sweep over, and the best fit is known
        cores[0, 0, :, 0] = np.sqrt(np.bincount(X[:, 0], weights, minlength=2))
        return MPS(cores, bonds)
    planes = to_planes(X)
    padded = np.zeros((planes.shape[1], LANES), np.float32)
    padded.ravel()[: len(X)] = weights
    mirrored = cores[::-1].transpose(0, 3, 2, 1)  # a view that numba is slow to compile
    _sweep(cores, mirrored, bonds, planes, padded, float(rate), int(sweeps), float(cutoff))
    return MPS(cores, bonds)


@kernel
def _sweep(
    cores: Floats,
    mirrored: Floats,
    bonds: Indices,
    planes: Words,
    weights: Floats,
    rate: float,
    sweeps: int,
    cutoff: float,
) -> None:
    n, chi, blocks = len(cores), cores.shape[1], len(weights)
    # One environment a bond, from the side away from the centre. Its last leg holds its scale.
    envs = aligned((n + 1, blocks, chi + 1, LANES), np.float32)
    envs[0, :, 0] = envs[n, :, 0] = 1.0
    core = np.empty((chi, 2, chi), np.float32)
    factors = aligned((2, 2 * chi, blocks * LANES), np.float32)
    matrices = work_matrices(5, 2 * chi)
    pair, first, second, third, work = (
        matrices[0],
        matrices[1],
        matrices[2],
        matrices[3],
        matrices[4],
    )

    # Every pass runs left to right, on the mirror image of the pass before it. Pass 0 only
    # builds the environments.
    for number in range(2 * sweeps + 1):
        cores, mirrored = mirrored, cores
        bonds, planes, envs = bonds[::-1], planes[::-1], envs[::-1]
        for k in range(n - 1):
            if number > 0:
                _merge(cores, bonds, k, pair, first, second)
                copy_core(cores[k], core, bonds[k], bonds[k + 1])
                _gradient_factors(core, bonds, envs, planes, weights, k, factors)
                _gradient_step(pair, factors, bonds[k], bonds[k + 2], rate)
                _split(pair, cores, bonds, k, cutoff, first, second, third, work)
            copy_core(cores[k], core, bonds[k], bonds[k + 1])
            env, following = envs[k], envs[k + 1]
            for block in range(blocks):
                power = advance(
                    env, following, block, core, bonds[k], bonds[k + 1], planes[k, block]
                )
                store(following, (block, chi, 0), power_of_two(power))


@inlined
def _merge(cores: Floats, bonds: Indices, k: int, pair: Floats, near: Floats, far: Floats) -> None:
    left, middle, right = bonds[k], bonds[k + 1], bonds[k + 2]
    for c in range(middle):
        for bit in range(2):
            for a in range(left):
                near[c, np.uint64(2 * a + bit)] = cores[np.uint64(k), a, bit, c]
            for b in range(right):
                far[np.uint64(2 * b + bit), c] = cores[np.uint64(k + 1), c, bit, b]
    multiply(far, near, pair, 2 * right, middle, 2 * left)


@inlined
def _gradient_factors(
    core: Floats,
    bonds: Indices,
    envs: Floats,
    planes: Words,
    weights: Floats,
    k: int,
    factors: Floats,
) -> None:
    """The two factors of w psi' / psi: each side's environment, placed at the string's bit."""
    left, middle, right = bonds[k], bonds[k + 1], bonds[k + 2]
    env = envs[k]
    for block in range(len(weights)):
        near, far, start = planes[k, block], planes[k + 1, block], block * LANES
        psi = zeros(env, LANES)
        for c in range(middle):
            zero, one = branches(env, block, core, left, c)
            psi += where(near, one, zero) * load(envs, (k + 1, block, c, 0), LANES)
        psi *= load(envs, (k + 1, block, len(core), 0), LANES)
        psi = where(less(psi * psi, TINY**2), TINY, psi)  # for a string that the state has lost
        factor = load(weights, (block, 0), LANES) / psi
        for a in range(left):
            entry = factor * load(env, (block, a, 0), LANES)
            store(factors, (0, 2 * a, start), where(near, 0.0, entry))
            store(factors, (0, 2 * a + 1, start), where(near, entry, 0.0))
        for b in range(right):
            entry = load(envs, (k + 2, block, b, 0), LANES)
            store(factors, (1, 2 * b, start), where(far, 0.0, entry))
            store(factors, (1, 2 * b + 1, start), where(far, entry, 0.0))


@inlined
def _gradient_step(pair: Floats, factors: Floats, left: int, right: int, rate: float) -> None:
    kept = 1 - 2 * rate or TINY  # or a gradient of 0 would leave no state
    for j in range(0, 2 * right, 2):
        for i in range(0, 2 * left, 2):
            sum00 = sum01 = sum10 = sum11 = zeros(factors, HALF)
            for m in range(0, factors.shape[2], HALF):
                near0, near1 = load(factors, (0, i, m), HALF), load(factors, (0, i + 1, m), HALF)
                far0, far1 = load(factors, (1, j, m), HALF), load(factors, (1, j + 1, m), HALF)
                sum00 += far0 * near0
                sum01 += far0 * near1
                sum10 += far1 * near0
                sum11 += far1 * near1
            pair[j, i] = kept * pair[j, i] + 2 * rate * total(sum00)
            pair[j, i + 1] = kept * pair[j, i + 1] + 2 * rate * total(sum01)
            pair[j + 1, i] = kept * pair[j + 1, i] + 2 * rate * total(sum10)
            pair[j + 1, i + 1] = kept * pair[j + 1, i + 1] + 2 * rate * total(sum11)


@inlined
def _split(
    pair: Floats,
    cores: Floats,
    bonds: Indices,
    k: int,
    cutoff: float,
    gram: Floats,
    vectors: Floats,
    kept: Floats,
    work: Floats,
) -> None:
    """A = U (U^T A), with U the leading left singular vectors: the eigenvectors of A A^T."""
    near, far = 2 * bonds[k], 2 * bonds[k + 2]
    multiply(pair.T, pair, gram, near, far, near)
    trace = 1e-300
    for i in range(near):
        trace += gram[i, i]
    for i in range(near):
        for j in range(near):
            gram[i, j] *= 1.0 / trace
    eigh(gram, vectors, work, near)

    rank, largest, mass = 0, 0.0, 1e-300
    while rank < min(cores.shape[1], near, far):
        best = 0
        for i in range(near):
            best = i if work[0, i] > work[0, best] else best
        largest = max(largest, work[0, best])
        if cutoff > 0 and work[0, best] < cutoff**2 * largest:
            break
        mass += work[0, best]
        work[0, best] = -1.0
        for i in range(near):
            kept[i, rank] = cores[np.uint64(k), np.uint64(i >> 1), i & 1, rank] = vectors[best, i]
        rank += 1

    bonds[k + 1] = rank
    multiply(pair, kept, gram, far, near, rank)
    scale = 1.0 / np.sqrt(mass * trace)
    for c in range(rank):
        for j in range(far):
            cores[np.uint64(k + 1), c, j & 1, np.uint64(j >> 1)] = scale * gram[j, c]
