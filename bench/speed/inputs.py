"""Tables with planted groups, and how much of them a quick run uses."""

import os
from pathlib import Path

import numpy as np

from starfold.base.config import Config

QUICK = os.environ.get("STARFOLD_SPEED_QUICK") == "1"

# Rows, columns and groups.
_SHAPES = {
    "small": (300 if QUICK else 2_000, 8, 8),
    "large": (100_000, 8, 8),
    "wide": (2_000, 1_000, 8),
    "many groups": (15_000, 8, 300),
}
SHAPES = ["small"] if QUICK else list(_SHAPES)
SETTINGS = {"n_trials": 3, "n_refits": 4, "n_null_max": 1, "alpha": 0.5} if QUICK else {}
CONFIG = Config(**SETTINGS)


def blobs(rows, columns, groups):
    """Far-apart unit Gaussians whose sizes rise evenly: of eight, from 2% to 23% of the rows."""
    rng = np.random.default_rng(0)
    shares = np.linspace(0.16, 1.84, groups) / groups
    truth = rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(rows) + 0.5) / rows))
    centres = 10 * rng.normal(size=(groups, columns))
    return centres[truth] + rng.normal(size=(rows, columns)), truth


def table(shape):
    return blobs(*_SHAPES[shape])


def write_table(path: Path, values, truth):
    """Parquet, with the planted groups in the column `planted`."""
    import pyarrow.parquet

    columns = {f"x{place}": column for place, column in enumerate(values.T)}
    pyarrow.parquet.write_table(pyarrow.table(columns | {"planted": truth}), path)
