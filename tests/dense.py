"""Exact answers by enumeration, sharing no code with the package."""

from functools import reduce
from itertools import product

import numpy as np
from scipy import stats


def all_strings(n):
    """In the order of a C-ordered array of shape (2,) * n."""
    return np.array(list(product((0, 1), repeat=n)))


def index_of(X):
    return X @ (1 << np.arange(X.shape[1]))[::-1]


def amplitudes(cores):
    return reduce(lambda left, core: np.tensordot(left, core, 1), cores).ravel()


def probabilities(cores):
    squares = amplitudes(cores) ** 2
    return squares / squares.sum()


def after_flips(p, flip):
    n = len(p).bit_length() - 1
    return reduce(np.kron, [np.array([[1 - flip, flip], [flip, 1 - flip]])] * n) @ p


def assert_drawn_from(indices, p):
    """A chi-squared test, with the rare outcomes pooled. Impossible ones must not occur."""
    counts = np.bincount(indices, minlength=len(p))
    expected = np.asarray(p) * len(indices)
    assert not counts[expected == 0].any()
    rare = expected < 5
    counts = np.append(counts[~rare], counts[rare].sum())
    expected = np.append(expected[~rare], expected[rare].sum())
    used = expected > 1
    statistic = ((counts - expected)[used] ** 2 / expected[used]).sum()
    assert stats.chi2.sf(statistic, max(1, used.sum() - 1)) > 1e-4
