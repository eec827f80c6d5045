"""Tables with planted groups, and how much of them a quick run uses."""

import os
from pathlib import Path

import numpy as np

from starfold.base.config import Config

QUICK = os.environ.get("STARFOLD_SPEED_QUICK") == "1"

# Rows, columns and groups.
_SHAPES = {
    "small": (300 if QUICK else 2_000, 8, 8),
    "large": (60_000, 8, 8),
    "wide": (2_000, 1_000, 8),
    "many groups": (9_000, 8, 300),
}
SHAPES = ["small"] if QUICK else list(_SHAPES)
_SHAPES["long and wide"] = (20_000, 384, 20)  # only where it is named


def shapes(*names):
    """The small table and, unless the run is quick, those named."""
    return ["small"] if QUICK else ["small", *names]


SETTINGS = {"n_trials": 3, "n_refits": 4, "n_null_max": 1, "alpha": 0.5} if QUICK else {}
CONFIG = Config(**SETTINGS)


def blobs(rows, columns, groups):
    """Far-apart unit Gaussians whose sizes rise evenly: of eight, from 2% to 23% of the rows."""
    rng = np.random.default_rng(0)
    shares = np.linspace(0.16, 1.84, groups) / groups
    truth = rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(rows) + 0.5) / rows))
    centres = 10 * rng.normal(size=(groups, columns))
    return centres[truth] + rng.normal(size=(rows, columns)), truth


def touching(rows, columns, groups, directions):
    """Gaussians of unequal size and shape, about 14 sigma apart in some `directions`.

    With more columns than directions, they are turned into all of them and blurred.
    """
    rng = np.random.default_rng(7)
    truth = blobs(rows, 1, groups)[1]
    centres = rng.normal(size=(groups, directions)) * 10 / np.sqrt(directions)
    spreads = rng.uniform(0.7, 1.2, centres.shape)
    values = centres[truth] + spreads[truth] * rng.normal(size=(rows, directions))
    if columns > directions:
        turn = np.linalg.qr(rng.normal(size=(columns, directions)))[0].T
        values = values @ turn + rng.normal(0, 0.6 * np.sqrt(directions / columns), (rows, columns))
    return values.astype(np.float32), truth


def with_rare_group(rows, members):
    """Eight blobs. The last rows are a ninth, a fifth as wide and 12 sigma from the largest."""
    values, truth = blobs(rows, 8, 8)
    rng = np.random.default_rng(1)
    centre = values[truth == 7].mean(axis=0) + 12 / np.sqrt(8)
    values[-members:], truth[-members:] = rng.normal(centre, 0.2, (members, 8)), 8
    return values, truth


def table(shape):
    return blobs(*_SHAPES[shape])


def write_table(path: Path, values, truth):
    """Parquet, with the planted groups in the column `planted`."""
    import pyarrow.parquet

    columns = {f"x{place}": column for place, column in enumerate(values.T)}
    pyarrow.parquet.write_table(pyarrow.table(columns | {"planted": truth}), path)
