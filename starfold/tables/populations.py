"""Generated tables whose answer is known. Each docstring states its generator."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from starfold.base.arrays import Floats


def _correlated(rng: Generator, rows: int, columns: int | np.integer) -> Floats:
    """Standard normal columns that share two random factors."""
    mixed: Floats = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, columns))
    mixed += rng.normal(size=(rows, columns)) * rng.uniform(0.4, 1.2)
    mixed /= mixed.std(axis=0)
    return mixed


def gaussian(rng: Generator, rows: int) -> Floats:
    """3 to 10 normal columns that share two random factors."""
    return _correlated(rng, rows, rng.integers(3, 11))


def log_normal(rng: Generator, rows: int) -> Floats:
    """The exponential of that Gaussian, with a log-scale sigma of 0.5 to 1."""
    return np.asarray(np.exp(gaussian(rng, rows) * rng.uniform(0.5, 1)), float)


def student_t(rng: Generator, rows: int) -> Floats:
    """That Gaussian as a multivariate t with 3 to 5 degrees of freedom."""
    freedom = rng.integers(3, 6)
    table = gaussian(rng, rows)
    table /= np.sqrt(rng.chisquare(freedom, (rows, 1)) / freedom)
    return table


def rotated_cube(rng: Generator, rows: int) -> Floats:
    """Uniform in a cube of 2 to 6 dimensions, turned at random."""
    columns = rng.integers(2, 7)
    return np.asarray(
        rng.random((rows, columns)) @ np.linalg.qr(rng.normal(size=(columns, columns)))[0], float
    )


def banana(rng: Generator, rows: int) -> Floats:
    """x and x squared plus noise of sigma 0.2 to 0.6, for normal x; 0 to 3 more normal columns."""
    table = rng.normal(size=(rows, rng.integers(2, 6)))
    table[:, 1] = table[:, 0] ** 2 + table[:, 1] * rng.uniform(0.2, 0.6)
    return table


def rounded(rng: Generator, rows: int) -> Floats:
    """4 to 10 such Gaussian columns, rounded to the five integers from -2 to 2."""
    return _correlated(rng, rows, rng.integers(4, 11)).round().clip(-2, 2)


def mostly_zero(rng: Generator, rows: int) -> Floats:
    """8 to 30 Poisson counts with log-rates of such a Gaussian less 1.5: about 75% zeros."""
    return np.asarray(rng.poisson(np.exp(_correlated(rng, rows, rng.integers(8, 31)) - 1.5)), float)


def low_rank(rng: Generator, rows: int) -> Floats:
    """100 columns: 2 to 5 normal factors with random loadings, plus noise of sigma 0.3 to 1."""
    rank = rng.integers(2, 6)
    signal = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, 100))
    return signal + rng.normal(size=(rows, 100)) * rng.uniform(0.3, 1)


def trajectory(rng: Generator, rows: int) -> Floats:
    """Even along one curved path: 6 to 14 columns rise and fall in turn, with noise of 5 to 15%."""
    peaks = np.linspace(0, 1, rng.integers(6, 15))
    away = (rng.random((rows, 1)) - peaks) / rng.uniform(0.2, 0.35)
    return np.exp(-away * away) + rng.normal(size=away.shape) * rng.uniform(0.05, 0.15)


def cycle(rng: Generator, rows: int) -> Floats:
    """Even round one loop: 4 to 10 sine waves of random phase, with noise of sigma 0.1 to 0.3."""
    turns = rng.random((rows, 1)) + rng.random(rng.integers(4, 11))
    return np.sin(2 * np.pi * turns) + rng.normal(size=turns.shape) * rng.uniform(0.1, 0.3)


def raw_counts(rng: Generator, rows: int) -> Floats:
    """30 to 80 Poisson counts of one profile, at log-normal depths of log-scale sigma 0.5 to 1."""
    profile = rng.lognormal(0, 1.2, rng.integers(30, 81))
    depths = rng.lognormal(np.log(500), rng.uniform(0.5, 1), rows)
    return np.asarray(rng.poisson(np.outer(depths, profile / profile.sum())), float)


def triangle(rng: Generator, rows: int) -> Floats:
    """Uniform in a triangle whose corners lie a third of a turn apart, give or take a twelfth."""
    angles = 2 * np.pi * (rng.random() + np.arange(3) / 3 + rng.uniform(-1, 1, 3) / 12)
    return np.asarray(
        rng.dirichlet(np.ones(3), rows) @ np.column_stack([np.cos(angles), np.sin(angles)]), float
    )


def folded_sheet(rng: Generator, rows: int) -> Floats:
    """Uniform on a sheet bent into a U or an S in 3 dimensions, with noise of sigma 0.02 to 0.1."""
    along = rng.uniform(-1.5 * np.pi, 1.5 * np.pi, rows)
    if rng.random() < 0.5:  # a half circle between two straight arms
        bend = along.clip(-np.pi / 2, np.pi / 2)
        x, y = np.sin(bend), np.abs(along - bend) - np.cos(bend)
    else:
        x, y = np.sin(along), np.sign(along) * (1 - np.cos(along))
    sheet = np.column_stack([x, y, rng.uniform(0, rng.uniform(2, 4), rows)])
    return sheet + rng.normal(size=sheet.shape) * rng.uniform(0.02, 0.1)


def two_blobs(
    rng: Generator,
    rows: int = 1000,
    direction: Sequence[float] = (1, 0, 0, 0, 0),
    apart: float = 5.0,
) -> Floats:
    """Two round blobs, `apart` sigmas from each other along `direction`. Rows alternate."""
    step: Floats = apart * np.asarray(direction) / np.linalg.norm(direction)
    return rng.normal(size=(rows, len(step))) + np.outer(np.arange(rows) % 2, step)
