"""How often real groups are supported: python -m bench.studies.power"""

from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import starfold
from bench.studies import peers
from bench.studies.populations import directions
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.rivals import leiden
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


def blobs(apart, rng, seed):
    return two_blobs(rng, 1000, [1, *[seed % 2] * 4], apart)


def unequal(rng, _):
    angle = rng.uniform(0, np.pi)
    return rng.normal(size=(1000, 2)) + 4 * np.outer(
        np.arange(1000) < 250, [np.cos(angle), np.sin(angle)]
    )


def clump(field_rows, rows, spread, rng, _):
    centre = directions(rng, 1, 3)
    return np.r_[rng.standard_t(4, (field_rows, 3)), rng.normal(centre, spread, (rows, 3))]


# Each row of the study: how to make a table from a seed, and the seeds.
CASES = {
    "blobs_3": ("Blobs 3 sigma apart", partial(blobs, 3), 40),
    "blobs_3.5": ("Blobs 3.5 sigma apart", partial(blobs, 3.5), 20),
    "unequal": ("250 and 750 rows, 4 sigma apart", unequal, 40),
    "flank": (
        "300 tight rows on the flank of 8,000",
        partial(clump, 8000, 300, [0.1, 0.1, 0.3]),
        10,
    ),
    "clump": ("70 tight rows in a field of 4,000", partial(clump, 4000, 70, 0.06), 10),
    "circles": (
        "make_circles",
        lambda _, seed: datasets.make_circles(500, noise=0.05, factor=0.5, random_state=seed)[0],
        5,
    ),
    "wine": ("wine", lambda *_: datasets.load_wine().data, 5),
    **{
        name: (name, lambda *_, name=name: features(name), 1)
        for name in ("m67", "ngc2323", "letter", "segmentation")
    },
    "shapes": ("The shapes suite", lambda _, seed: features(SHAPES[seed - SEEDS[0]]), len(SHAPES)),
}


def claims(case, seed):
    X = CASES[case][1](np.random.default_rng(seed), seed)
    return [peers.supported(peers.recover(X, seed))]


def audits(seed):
    """The ARI of some given labels, and of the levels next to them."""
    digits, two = datasets.load_digits(), two_blobs(np.random.default_rng(seed), apart=8)
    halves = np.arange(len(two)) % 2
    rows = []
    for X, labels, truth in [
        (digits.data, leiden.cluster(digits.data, seed, resolution=5), digits.target),
        (two, KMeans(5, random_state=seed).fit_predict(two), halves),
        (two, np.zeros(len(two), int), halves),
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
        "in 5 columns and 1,000 rows, apart along a column or the diagonal in turn. A clump "
        "lies one unit from the centre of a field of Student's t in 3 columns. The circles "
        "have 500 rows, noise 0.05 and factor 0.5. Of the shapes, starfold does not support: "
        f"{', '.join(denied) or 'none'}.\n\n"
        "Audits are means over five seeds, with Leiden at resolution 5 and blobs 8 sigma apart."
        f"\n\nThe wide table has 256 columns, and two seeds. {recovered_in.__doc__}",
        [
            StudyTable("Runs that find groups", ["Table", "Runs", "starfold"], rows),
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
