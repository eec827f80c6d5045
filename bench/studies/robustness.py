"""How much recovery a damaged table loses: python -m bench.studies.robustness"""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale

from bench.studies import peers
from bench.studies.recording import each, record
from starfold.base.seeds import generator
from starfold.record.study import StudyTable
from starfold.run.truth import truth_metrics
from starfold.tables.load import load_table
from starfold.tables.registry import entries

SEED = 7
ROWS = 1000
SUITES = ("published", "wider")
METHODS = {
    "starfold": "starfold",
    "kmeans": "k-means told k",
    "libraries": "umap-learn and hdbscan",
}


def wild_cells(X, rng):
    rows, columns = rng.choice(len(X), 3, replace=False), rng.choice(X.shape[1], 3)
    X[rows, columns] += 1000 * X.std(axis=0)[columns]
    return X


def flags_and_codes(X, rng):
    codes = rng.choice([0, 4, 1024], len(X), p=[0.6, 0.15, 0.25])
    return np.column_stack([X, rng.random((len(X), 2)) < [0.5, 0.2], codes])


def blank_cells(X, rng):
    return np.where(rng.random(X.shape) < 0.05, np.nan, X)


def seven_levels(X, rng):
    span = np.ptp(X, axis=0)
    return np.rint(6 * (X - X.min(axis=0)) / np.where(span > 0, span, 1))


DAMAGES = {
    "clean": ("Clean", lambda X, rng: X),
    "wild": ("Three wild cells", wild_cells),
    "flags": ("Two flags and a code column", flags_and_codes),
    "blanks": ("5% blank cells", blank_cells),
    "rounded": ("Seven levels", seven_levels),
}


def damaged(name, damage, seed, rows=ROWS):
    """The same rows for every damage, with their classes."""
    table = load_table(name)
    drawn = generator(seed, name).permutation(len(table.row_of))[:rows]
    X = DAMAGES[damage][1](table.values[table.row_of[drawn]], generator(seed, name, damage))
    return X, np.unique(table.truth[drawn], return_inverse=True)[1]


def ours(X, seed):
    return np.maximum(peers.recover(X, seed).labels, -1)


def recoveries(name, damage):
    from hdbscan import HDBSCAN
    from umap import UMAP

    X, classes = damaged(name, damage, SEED)
    points = scale(SimpleImputer().fit_transform(X))
    with warnings.catch_warnings(action="ignore"):
        layout = UMAP(random_state=SEED).fit_transform(points)
    found = [
        ours(X, SEED),
        KMeans(classes.max() + 1, n_init=10, random_state=SEED).fit_predict(points),
        HDBSCAN(core_dist_n_jobs=1).fit_predict(layout),
    ]
    return [truth_metrics(labels, classes)["truth.recovery"] for labels in found]


def main():
    names = [name for name, entry in entries().items() if entry.suite in SUITES]
    found = each(recoveries, [(name, damage) for name in names for damage in DAMAGES])
    found = np.reshape(found, (len(names), len(DAMAGES), len(METHODS)))
    means, titles = found.mean(axis=0).tolist(), [title for title, _ in DAMAGES.values()]
    by_damage = [[title, *row] for title, row in zip(titles, means, strict=True)]
    by_table = [[name, *row] for name, row in zip(names, found[:, :, 0].tolist(), strict=True)]
    record(
        "robustness",
        "Recovery on damaged tables",
        f"Mean recovery over the {len(names)} tables of the `published` and `wider` suites. To "
        f"keep the study short, each is cut to {ROWS:,} random rows and fitted with one seed, so "
        "the clean figures are not those of the whole tables. One table can move by 0.3 by luck: "
        "read the means. A wild cell is moved by 1,000 standard deviations. The flags are set in "
        "50% and 20% of the rows, and the codes are 0, 4 and 1024. The seven levels divide each "
        "column's range evenly.\n\n"
        "starfold takes each table as it is, and a row that it leaves out counts as noise. The "
        "others get standardised columns with blanks set to the mean. k-means keeps the best of "
        "ten starts; umap-learn and hdbscan run at their defaults.",
        [
            StudyTable("Means", ["Damage", *METHODS.values()], by_damage),
            StudyTable("starfold on each table", ["Table", *titles], by_table),
        ],
        {
            f"{damage}_{method}": mean
            for damage, row in zip(DAMAGES, means, strict=True)
            for method, mean in zip(METHODS, row, strict=True)
        },
        engine="umap-learn",
    )


if __name__ == "__main__":
    main()
