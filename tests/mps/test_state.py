import dense
import numba
import numpy as np
import pytest

from tneda._kernels.jit import OPTIONS
from tneda.mps.linalg import eigh, work_matrices
from tneda.mps.state import MPS

SHAPES = [(1, 3), (2, 2), (5, 1), (7, 3), (10, 2), (10, 5), (10, 20)]


@pytest.fixture(params=SHAPES, ids=str)
def state(request):
    return MPS.random(*request.param, "normal", np.random.default_rng(0))


def exact(state):
    return dense.probabilities(state.as_list())


def test_probabilities(state):
    X = dense.all_strings(len(state.cores))
    np.testing.assert_allclose(np.exp(state.log_probabilities(X)), exact(state), rtol=1e-9)


@pytest.mark.parametrize("flip", [0.01, 0.3])
def test_probabilities_after_flips(state, flip):
    computed = np.exp(state.log_probabilities(dense.all_strings(len(state.cores)), flip))
    np.testing.assert_allclose(computed, dense.after_flips(exact(state), flip), rtol=1e-9)


def test_samples(state):
    drawn = state.sample(200_001, np.random.default_rng(1))
    dense.assert_drawn_from(dense.index_of(drawn), exact(state))


def test_marginals_and_conditioning(state):
    X, p = dense.all_strings(len(state.cores)), exact(state)
    np.testing.assert_allclose(state.marginals(), p @ X)
    site = len(state.cores) // 2
    p = p * (X[:, site] == 1) / p[X[:, site] == 1].sum()
    given = state.conditioned({site: 1})
    np.testing.assert_allclose(exact(given), p, atol=1e-14)
    dense.assert_drawn_from(dense.index_of(given.sample(50_000, np.random.default_rng(2))), p)


@pytest.mark.parametrize("rank_one", [False, True])
def test_canonical_form_keeps_the_state(rank_one):
    bonds = np.array([1, 2, 4, 4, 3, 2, 1])
    cores = (
        np.ones((6, 4, 2, 4)) if rank_one else np.random.default_rng(3).normal(size=(6, 4, 2, 4))
    )
    before = exact(MPS(cores, bonds))
    after = MPS(cores, bonds).canonical().as_list()
    np.testing.assert_allclose(dense.amplitudes(after) ** 2, before, atol=1e-14)
    for core in after:
        overlaps = np.einsum("asb,csb->ac", core, core)
        np.testing.assert_allclose(overlaps, np.diag(overlaps.diagonal().round()), atol=1e-13)


def test_noise_is_added_to_every_entry_and_normalised(state):
    noise = np.random.default_rng(4).normal(0, 0.05, state.cores.shape)
    noisy = state.with_noise(0.05, np.random.default_rng(4))
    computed = np.exp(noisy.log_probabilities(dense.all_strings(len(state.cores))))
    np.testing.assert_allclose(computed, exact(MPS(state.cores + noise, state.bonds)), rtol=1e-8)


def test_an_impossible_string_has_log_probability_minus_infinity():
    only_zeros = MPS(np.tile([[[[1.0], [0.0]]]], (3, 1, 1, 1)), np.ones(4, int))
    assert only_zeros.log_probabilities(np.array([[0, 0, 0], [1, 0, 0]])).tolist() == [0, -np.inf]
    with pytest.raises(ValueError, match="probability 0"):
        only_zeros.conditioned({1: 1})


compiled_eigh = numba.njit(eigh, **OPTIONS)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 9, 40, 65])
@pytest.mark.parametrize("spectrum", ["random", "rank one", "all equal", "graded", "clustered"])
def test_eigh_against_its_known_spectrum(size, spectrum):
    rng = np.random.default_rng(size)
    values = {
        "random": rng.random(size),
        "rank one": np.eye(size)[0],
        "all equal": np.ones(size),
        "graded": 1e-3 ** np.arange(size),
        "clustered": 1 + np.arange(size) % 2 + 1e-15 * rng.random(size),
    }[spectrum]
    values = values / values.sum()
    basis = np.linalg.qr(rng.normal(size=(size, size)))[0]
    original = basis * values @ basis.T
    matrix, vectors, work = work_matrices(3, size)
    matrix[:size, :size] = original
    compiled_eigh(matrix, vectors, work, size)
    found, vectors = work[0, :size], vectors[:size, :size]
    np.testing.assert_allclose(np.sort(found), np.sort(values), atol=1e-14)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(size), atol=1e-13)
    np.testing.assert_allclose(vectors.T * found @ vectors, original, atol=1e-14)
