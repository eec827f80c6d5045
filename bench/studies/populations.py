"""Generated tables whose answer is known. Each docstring states its generator."""

import numpy as np


def _correlated(rng, rows, columns):
    """Standard normal columns that share two random factors."""
    mixed = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, columns))
    mixed += rng.normal(size=(rows, columns)) * rng.uniform(0.4, 1.2)
    return mixed / mixed.std(axis=0)


def gaussian(rng, rows):
    """3 to 10 normal columns that share two random factors."""
    return _correlated(rng, rows, rng.integers(3, 11))


def log_normal(rng, rows):
    """The exponential of that Gaussian, with a log-scale sigma of 0.5 to 1."""
    return np.exp(gaussian(rng, rows) * rng.uniform(0.5, 1))


def student_t(rng, rows):
    """That Gaussian as a multivariate t with 3 to 5 degrees of freedom."""
    freedom = rng.integers(3, 6)
    return gaussian(rng, rows) / np.sqrt(rng.chisquare(freedom, (rows, 1)) / freedom)


def rotated_cube(rng, rows):
    """Uniform in a cube of 2 to 6 dimensions, turned at random."""
    columns = rng.integers(2, 7)
    return rng.random((rows, columns)) @ np.linalg.qr(rng.normal(size=(columns, columns)))[0]


def banana(rng, rows):
    """x and x squared plus noise of sigma 0.2 to 0.6, for normal x; 0 to 3 more normal columns."""
    table = rng.normal(size=(rows, rng.integers(2, 6)))
    table[:, 1] = table[:, 0] ** 2 + table[:, 1] * rng.uniform(0.2, 0.6)
    return table


def rounded(rng, rows):
    """4 to 10 such Gaussian columns, rounded to the five integers from -2 to 2."""
    return np.clip(np.rint(_correlated(rng, rows, rng.integers(4, 11))), -2, 2)


def mostly_zero(rng, rows):
    """8 to 30 Poisson counts with log-rates of such a Gaussian less 1.5: about 75% zeros."""
    return rng.poisson(np.exp(_correlated(rng, rows, rng.integers(8, 31)) - 1.5)).astype(float)


def low_rank(rng, rows):
    """100 columns: 2 to 5 normal factors with random loadings, plus noise of sigma 0.3 to 1."""
    rank = rng.integers(2, 6)
    signal = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, 100))
    return signal + rng.normal(size=(rows, 100)) * rng.uniform(0.3, 1)


SINGLE = (gaussian, log_normal, student_t, rotated_cube, banana, rounded, mostly_zero, low_rank)


def two_blobs(rng, direction, apart=5.0, rows=1000):
    """Two equal round blobs, `apart` sigmas from each other along `direction`."""
    step = apart * np.asarray(direction) / np.linalg.norm(direction)
    return rng.normal(size=(rows, len(step))) + np.outer(np.arange(rows) % 2, step)
