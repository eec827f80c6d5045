"""The labels that a user brings to an audit, as groups."""

import numpy as np

from starfold.base.arrays import NOISE
from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.base.labels import read_labels
from starfold.describe.covariates import categories
from starfold.methods.given import GivenLabels
from starfold.tables.table import Table

MOST_GROUPS = 2000


def given_labels(table: Table) -> GivenLabels:
    """Groups are numbered in the order of their names, so labels 0, 1, 2 keep their numbers."""
    assert table.audited is not None
    used = table.row_of >= 0
    names, codes = categories(read_labels(table.audited[used]).text())
    real = np.array([bool(name) for name in names])
    count, most = int(real.sum()), min(MOST_GROUPS, len(codes) // 2)
    if not 0 < count <= most:
        raise InputError(
            f"the labels name {count:,} groups in {len(codes):,} rows, and an audit takes 1 to "
            f"{most:,}; give the clusters' labels, with -1 or a blank for noise"
        )
    labels = np.where(real, real.cumsum() - 1, NOISE).astype(np.int32)[codes]
    return GivenLabels(labels, [name for name in names if name])


def refuse_n_groups(config: Config) -> None:
    """Only the search can be asked for a number of groups."""
    if config.n_groups:
        raise InputError(
            "n_groups does not apply to validate or audit, whose groups are your own; leave it "
            "out, or ask your clusterer for that many"
        )
