"""How small a group can be and still be found: python -m bench.studies.injection"""

import numpy as np
from sklearn.preprocessing import scale

import starfold
from bench.studies import peers
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.rivals import astrolink
from starfold.tables.load import load_table

SIZES = (60, 120, 240, 480)
SEEDS = range(peers.FIRST_SEED, peers.FIRST_SEED + 10)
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


def groups_of(labels):
    return [] if labels is None else [labels == group for group in range(labels.max() + 1)]


def best_jaccard(members, groups):
    return float(max(((members & g).sum() / (members | g).sum() for g in groups), default=0))


def groups_by_method(X, seed, distinct_only=False):
    """starfold's groups of every level, AstroLink's whole hierarchy, and ISO-SPLIT's groups."""
    found = peers.recover(X, seed)
    tree = [b for b in found.record.tree if b.status == "distinct" or not distinct_only]
    return [
        [found.levels[branch.level] == branch.group for branch in tree],
        [np.isin(np.arange(len(X)), rows) for rows in astrolink.hierarchy(scale(X))],
        groups_of(peers.peer_labels("ISO-SPLIT", X, seed)),
    ]


def retrieved(size, seed):
    X, planted = injected(size, seed)
    aimed = peers.recover(X, seed, target_group_size=size).labels
    return [
        np.mean([best_jaccard(planted == group, groups) >= 0.5 for group in range(GROUPS)])
        for groups in (*groups_by_method(X, seed), groups_of(aimed))
    ]


def clump(seed):
    rng = np.random.default_rng(seed)
    X = np.r_[rng.normal(size=(5000, 4)), rng.normal(0.5, 0.1, (60, 4))]
    return [best_jaccard(np.arange(len(X)) >= 5000, g) for g in groups_by_method(X, seed, True)]


def m67(seed):
    stars = starfold.load_dataset("m67")
    X, classes = np.asarray(stars.features, float), np.asarray(stars.classes)
    measured = np.isfinite(X).all(axis=1)
    kinds, counts = np.unique(classes[measured], return_counts=True)
    members = classes[measured] == kinds[counts.argmin()]
    return [best_jaccard(members, groups) for groups in groups_by_method(X[measured], seed, True)]


def main():
    found = each(retrieved, [(size, seed) for size in SIZES for seed in SEEDS[:DRAWS]])
    shares = np.reshape(found, (len(SIZES), DRAWS, -1)).mean(axis=1)
    rows = [[size, *row] for size, row in zip(SIZES, shares.tolist(), strict=True)]
    clumps = np.array(each(clump, [(seed,) for seed in SEEDS]))
    cluster = np.min(each(m67, [(seed,) for seed in SEEDS[:4]]), axis=0).tolist()
    reached, methods = (clumps >= 0.6).sum(axis=0).tolist(), ["starfold", *peers.PEERS]
    record(
        "injection",
        "Small groups",
        f"Each of {DRAWS} draws takes {HOST_ROWS:,} APOGEE stars and adds {GROUPS} groups of one "
        "size. A group fills, uniformly, the ball that reaches from a random star to its "
        f"{REACH}th neighbour in the scaled columns, so it lies inside the disc's own stars. It "
        "counts as retrieved when a group of any level has a Jaccard index of at least 0.5 with "
        "it. The last column sets `target_group_size` to the planted size. In one such draw, the "
        "published method retrieved no group of 60 rows, and all three of 120, 240 and 480.\n\n"
        "The clump has 60 rows and a sigma of 0.1, one sigma from the centre of a normal field of "
        "5,000 rows in 4 columns. M67's members are model-labelled, by a cut. For these two, only "
        f"starfold's distinct groups count. AstroLink is held to starfold's level, 5%. Seeds start "
        f"at {SEEDS[0]}. {peers.SHORTCUT}",
        [
            StudyTable(
                "Share of the groups retrieved",
                ["Rows in a group", *methods, "With that target size"],
                rows,
            ),
            StudyTable(
                "Clumps in a field",
                ["Measure", *methods],
                [
                    [f"Draws of {len(SEEDS)} where the clump's Jaccard index is 0.6", *reached],
                    ["The clump's median Jaccard index", *np.median(clumps, axis=0).tolist()],
                    ["M67's least Jaccard index over four seeds", *cluster],
                ],
            ),
        ],
        {f"default_{row[0]}": row[1] for row in rows}
        | {f"targeted_{row[0]}": row[-1] for row in rows}
        | {"clump": reached[0], "m67": cluster[0]},
    )


if __name__ == "__main__":
    main()
