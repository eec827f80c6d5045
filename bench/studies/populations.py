"""Single populations beyond those of the registry's `no_groups` suite."""

import numpy as np

from starfold.tables import populations, registry


def directions(rng, rows, columns):
    steps = rng.normal(size=(rows, columns))
    return steps / np.linalg.norm(steps, axis=1, keepdims=True)


def blurred(rng, table, least, most):
    return table + rng.normal(size=table.shape) * rng.uniform(least, most)


def switches(rng, rows):
    """Even along one path: 8 to 40 columns switch on smoothly in turn, with noise of 5 to 20%."""
    onsets = np.linspace(0, 1, rng.integers(8, 41))
    past = (rng.random((rows, 1)) - onsets) / rng.uniform(0.04, 0.12)
    return blurred(rng, 1 / (1 + np.exp(-past)), 0.05, 0.2)


def cusp(rng, rows):
    """A ball in 2 to 4 dimensions, whose density falls as the radius to a power of 0.5 to 1.5."""
    table = directions(rng, rows, rng.integers(2, 5))
    return table * rng.random((rows, 1)) ** (1 / (table.shape[1] - rng.uniform(0.5, 1.5)))


def tree(rng, rows):
    """Even along 3 to 7 branches of length 1 in 3 to 10 columns, with noise of 0.03 to 0.1."""
    steps = directions(rng, rng.choice([3, 5, 7]), rng.integers(3, 11))
    starts = np.zeros_like(steps)
    for branch in range(1, len(steps)):
        parent = (branch - 1) // 2
        starts[branch] = starts[parent] + steps[parent]
    on = rng.integers(len(steps), size=rows)
    return blurred(rng, starts[on] + steps[on] * rng.random((rows, 1)), 0.03, 0.1)


def shell(rng, rows):
    """Uniform on a sphere in 3 to 6 dimensions, with noise of sigma 0.02 to 0.1."""
    return blurred(rng, directions(rng, rows, rng.integers(3, 7)), 0.02, 0.1)


def coil(rng, rows):
    """Even along a helix of 1.5 to 4 turns and radius 1, with noise of sigma 0.03 to 0.12."""
    turns = rng.random(rows) * rng.uniform(1.5, 4)
    angles = 2 * np.pi * turns
    return blurred(rng, np.column_stack([np.cos(angles), np.sin(angles), turns]), 0.03, 0.12)


def mixed_scales(rng, rows):
    """A correlated Gaussian at 2 to 4 equally common scales, each 2 to 4 times the last."""
    scales = rng.uniform(2, 4) ** rng.integers(rng.integers(2, 5), size=(rows, 1))
    return populations.gaussian(rng, rows) * scales


def staircase(rng, rows):
    """Even along 5 to 14 straight steps, each at right angles to the last; noise of 5 to 20%."""
    steps = rng.integers(5, 15)
    return blurred(rng, (rng.random((rows, 1)) * steps - np.arange(steps)).clip(0, 1), 0.05, 0.2)


def torus(rng, rows):
    """Even in both angles of a torus, with a tube of 0.2 to 0.5 of its radius, blurred."""
    around, across = rng.uniform(0, 2 * np.pi, (2, rows))
    tube = rng.uniform(0.2, 0.5)
    radius = 1 + tube * np.cos(across)
    table = np.column_stack(
        [radius * np.cos(around), radius * np.sin(around), tube * np.sin(across)]
    )
    return blurred(rng, table, 0.02, 0.1)


def compositions(rng, rows):
    """Dirichlet shares of 3 to 12 parts, with concentrations of 1 to 5."""
    return rng.dirichlet(rng.uniform(1, 5, rng.integers(3, 13)), rows)


def random_walks(rng, rows):
    """Each row is a random walk of 10 to 100 normal steps."""
    return rng.normal(size=(rows, rng.integers(10, 101))).cumsum(axis=1)


def funnel(rng, rows):
    """One normal column sets the log of the spread of 1 to 5 others."""
    level = rng.normal(size=(rows, 1))
    others = rng.normal(size=(rows, rng.integers(1, 6)))
    return np.column_stack([level, others * np.exp(level * rng.uniform(0.3, 1))])


REGISTERED = [getattr(populations, name) for name in registry.suites()["no_groups"]]
SINGLE = (*REGISTERED, switches, cusp, tree, shell, coil, mixed_scales)
UNSEEN = (torus, compositions, random_walks, funnel)  # no rule was made for these
HARD = (staircase,)  # its corners are denser than its steps, so it has true valleys
