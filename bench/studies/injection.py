"""How small a group can be and still be found: python -m bench.studies.injection"""

import itertools

import numpy as np

import starfold
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.tables.load import load_table

SIZES = (30, 60, 120, 240, 480)
DRAWS, GROUPS, HOST_ROWS, REACH = 10, 3, 2000, 30


def injected(size, draw):
    """The host rows with three groups after them, and each row's injected group or -1."""
    rng = np.random.default_rng(draw)
    host = rng.choice(load_table("apogee").values, HOST_ROWS, replace=False)
    host = (host - host.mean(axis=0)) / host.std(axis=0)
    groups = []
    for centre in rng.choice(host, GROUPS, replace=False):
        radius = np.sort(np.linalg.norm(host - centre, axis=1))[REACH]
        directions = rng.normal(size=(size, len(centre)))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        groups.append(centre + directions * radius * rng.random((size, 1)) ** (1 / len(centre)))
    return np.vstack([host, *groups]), np.repeat(range(-1, GROUPS), [HOST_ROWS, *[size] * GROUPS])


def best_jaccard(members, labels):
    groups = (labels == group for group in range(labels.max() + 1))
    return max(((members & rows).sum() / (members | rows).sum() for rows in groups), default=0)


def retrieved(size, draw, options):
    table, planted = injected(size, draw)
    config = starfold.Config(calibrate=False, **options)
    labels = starfold.recover(table, config, random_state=draw, n_jobs=1).labels
    return sum(best_jaccard(planted == group, labels) >= 0.5 for group in range(GROUPS))


def main():
    columns = {
        "Defaults": lambda size: {},
        'choice = "gap"': lambda size: {"choice": "gap"},
        "With that target size": lambda size: {"target_group_size": size},
    }
    cases = itertools.product(SIZES, columns.values(), range(DRAWS))
    counts = each(retrieved, [(size, draw, options(size)) for size, options, draw in cases])
    shares = np.reshape(counts, (len(SIZES), len(columns), DRAWS)).mean(axis=2) / GROUPS
    rows = [[size, *row] for size, row in zip(SIZES, shares.tolist(), strict=True)]
    record(
        "injection",
        "Small groups",
        f"Each of {DRAWS} draws takes {HOST_ROWS:,} APOGEE stars and adds {GROUPS} groups of one "
        "size. A group fills, uniformly, the ball that reaches from a random star to its "
        f"{REACH}th neighbour in the scaled columns, so it lies inside the disc's own stars. It "
        "counts as retrieved when a reported group has a Jaccard index of at least 0.5 with it. "
        "The last column sets `target_group_size` to the planted size.\n\n"
        "In one such draw, the published method retrieved no group of 30 or 60 rows, and all "
        "three of 120, 240 and 480.",
        [StudyTable("Share of the groups retrieved", ["Rows in a group", *columns], rows)],
        {f"default_{row[0]}": row[1] for row in rows}
        | {f"targeted_{row[0]}": row[-1] for row in rows},
    )


if __name__ == "__main__":
    main()
