"""How often two real groups are supported: python -m bench.studies.power"""

import numpy as np

import starfold
from bench.studies.recording import RATE_COLUMNS, each, rate, record
from starfold.record.study import StudyTable
from starfold.tables.populations import two_blobs

SEEDS = range(1000, 1050)
DIRECTIONS = {"column": [1, 0, 0, 0, 0], "diagonal": [1, 1, 1, 1, 1]}


def supported(direction, apart, seed):
    table = two_blobs(np.random.default_rng(seed), 1000, DIRECTIONS[direction], apart)
    config = starfold.Config(null_families=starfold.Config().null_families[:1])
    return (
        starfold.recover(table, config, random_state=seed, n_jobs=1).verdict == "groups_supported"
    )


def main():
    rows = [
        [direction, apart, *rate(each(supported, [(direction, apart, seed) for seed in SEEDS]))]
        for apart in (5, 4)
        for direction in DIRECTIONS
    ]
    record(
        "power",
        "Power",
        "Two equal round Gaussian blobs in 5 columns and 1,000 rows, parted along one column or "
        f"along the diagonal, with seeds {SEEDS[0]} to {SEEDS[-1]}. The configuration is the "
        "default, less the second family of copies, which has no say in the verdict.",
        [StudyTable("Two blobs", ["Along a", "Sigmas apart", "Supported", *RATE_COLUMNS], rows)],
        {f"{row[0]}_{row[1]}_sigma": row[4] for row in rows},
    )


if __name__ == "__main__":
    main()
