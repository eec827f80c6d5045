"""How often real groups are supported: python -m bench.studies.power"""

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import starfold
from bench.rivals import leiden
from bench.studies import peers
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.tables.populations import two_blobs
from starfold.tables.registry import entries

SEEDS = range(peers.FIRST_SEED, peers.FIRST_SEED + 50)
SHAPES = [name for name, entry in entries().items() if entry.suite == "shapes"]


def features(name):
    X = np.asarray(starfold.load_dataset(name).features, float)
    return X[np.isfinite(X).all(axis=1)]


def recovered_in(dimensions, seed):
    """Twelve strong factors make 12 groups, and a weaker one parts each of them in two."""
    rng, truth = np.random.default_rng(seed), np.arange(1200) % 24
    latent = rng.normal(np.c_[30 * np.eye(12)[truth // 2], 10 * (truth % 2)])
    X = rng.normal(latent @ rng.normal(size=(13, 256)))
    return adjusted_rand_score(truth, peers.recover(X, seed, max_dimensions=dimensions).labels)


# Each row of the study: how to make a table from a seed, and the seeds.
CASES = {
    "column": ("Blobs along a column", lambda r, _: two_blobs(r, 1000, [1, 0, 0, 0, 0], 3.5), 50),
    "diagonal": ("Blobs along the diagonal", lambda r, _: two_blobs(r, 1000, [1] * 5, 3.5), 50),
    "circles": (
        "make_circles",
        lambda _, seed: datasets.make_circles(500, noise=0.05, factor=0.5, random_state=seed)[0],
        5,
    ),
    "wine": ("wine", lambda *_: datasets.load_wine().data, 5),
    **{
        name: (name, lambda *_, name=name: features(name), 1)
        for name in ("m67", "letter", "segmentation")
    },
    "shapes": ("The shapes suite", lambda _, seed: features(SHAPES[seed - SEEDS[0]]), len(SHAPES)),
}


def claims(case, seed):
    X = CASES[case][1](np.random.default_rng(seed), seed)
    return [peers.supported(peers.recover(X, seed)), *peers.peer_claims(X, seed)]


def audits(seed):
    """The ARI of some given labels, and of the levels next to them."""
    digits, blobs = datasets.load_digits(), two_blobs(np.random.default_rng(seed), apart=8)
    halves = np.arange(len(blobs)) % 2
    rows = []
    for X, labels, truth in [
        (digits.data, leiden.cluster(digits.data, seed, resolution=5), digits.target),
        (blobs, KMeans(5, random_state=seed).fit_predict(blobs), halves),
        (blobs, np.zeros(len(blobs), int), halves),
    ]:
        found = peers.audit(X, labels, seed)
        levels = found.levels[[0, found.level, -1]]
        rows.append([(each.max() + 1, adjusted_rand_score(truth, each)) for each in levels])
    return rows


def main():
    rows, denied = [], []
    for case, (title, _, draws) in CASES.items():
        found = each(claims, [(case, seed) for seed in SEEDS[:draws]])
        rows.append([title, draws, *(sum(map(bool, hits)) for hits in zip(*found, strict=True))])
        if case == "shapes":
            denied = [name for name, hits in zip(SHAPES, found, strict=True) if not hits[0]]
    audited = np.mean(each(audits, [(seed,) for seed in SEEDS[:5]]), axis=0)
    wide = [[n, float(np.mean(each(recovered_in, [(n, s) for s in SEEDS[:2]])))] for n in (64, 256)]
    names = ["Leiden clusters of digits", "Five k-means slices of two blobs", "Two blobs as one"]
    levels = ["Coarser", "As given", "Finer"]
    record(
        "power",
        "Power",
        f"Runs with seeds from {SEEDS[0]}. {peers.SHORTCUT} The blobs are equal round Gaussians "
        "3.5 sigma apart, in 5 columns and 1,000 rows. The circles have 500 rows, noise 0.05 and "
        "factor 0.5. A "
        "peer counts if it returns more than one group, which it also does for most tables that "
        f"have none. Of the shapes, starfold does not support: {', '.join(denied) or 'none'}.\n\n"
        "Audits are means over five seeds, with Leiden at resolution 5 and blobs 8 sigma apart."
        f"\n\nThe wide table has 256 columns, and two seeds. {recovered_in.__doc__}",
        [
            StudyTable("Runs that find groups", ["Table", "Runs", "starfold", *peers.PEERS], rows),
            StudyTable(
                "Groups outside the ten leading components", ["max_dimensions", "ARI"], wide
            ),
            *(
                StudyTable(
                    f"Audits: {title}",
                    ["Labels", *levels],
                    [[name, *row] for name, row in zip(names, values.tolist(), strict=True)],
                )
                for title, values in zip(("groups", "ARI"), np.moveaxis(audited, 2, 0), strict=True)
            ),
        ],
        {case: row[2] for case, row in zip(CASES, rows, strict=True)}
        | {"leiden_given": audited[0, 1, 1].item(), "leiden_joined": audited[0, 0, 1].item()},
    )


if __name__ == "__main__":
    main()
