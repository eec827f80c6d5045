"""How well known classes are recovered, beside other methods: python -m bench.studies.recovery

The searches and the other methods' labels are kept in bench/.cache. With `--reuse` they are read
back, so that a new rule for choosing the setting is tried without searching again.
"""

import argparse
import warnings

import numpy as np
from joblib import Memory
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from bench.studies.recording import each, record
from starfold.base.config import Config
from starfold.methods.search import trials as search
from starfold.record.study import StudyTable
from starfold.run.assemble import truth_metrics
from starfold.run.pipeline import run_table
from starfold.samples.scaling import Scaler
from starfold.tables.load import load_table
from starfold.tables.registry import entries

SEEDS = range(3)
SUITES = ("published", "wider")
MOST_MEANS, SILHOUETTE_ROWS = 30, 3000
METHODS = {
    "starfold": "starfold",
    "gap": 'choice = "gap"',
    "kmeans_told_k": "k-means told k",
    "kmeans_silhouette": "k-means by silhouette",
    "libraries": "umap-learn and hdbscan",
}
# Reported by the method's author, for seed 0.
AS_PUBLISHED = {
    "digits": 0.740,
    "rice": 0.292,
    "landsat": 0.354,
    "pendigits": 0.819,
    "dry_bean": 0.500,
    "waveform": 0.111,
    "coil20": 0.518,
    "letter": 0.203,
}
cache = Memory("bench/.cache", verbose=0)


@cache.cache
def searched(name, seed):
    journal = {}
    config = Config(calibrate=False, n_refits=2)
    run_table(load_table(name), config, seed, n_jobs=1, journal=journal)
    return {key: outcome for key, outcome in journal.items() if key.startswith(search.STAGE)}


@cache.cache
def other_methods(name, seed):
    from hdbscan import HDBSCAN
    from umap import UMAP

    table = load_table(name)
    points = Scaler.fit(table.values, "standard", "euclidean").transform(table.values)
    points = points[table.row_of]
    means = {k: KMeans(k, random_state=seed).fit_predict(points) for k in range(2, MOST_MEANS + 1)}

    def silhouette(labels):
        return silhouette_score(points, labels, sample_size=SILHOUETTE_ROWS, random_state=seed)

    with warnings.catch_warnings(action="ignore"):
        layout = UMAP(random_state=seed).fit_transform(points)
    return [
        KMeans(entries()[name].classes, n_init=10, random_state=seed).fit_predict(points),
        max(means.values(), key=silhouette),
        HDBSCAN(core_dist_n_jobs=1).fit_predict(layout),
    ]


def recoveries(name, seed):
    table = load_table(name)
    # Neither the refits nor the calibration can change the labels.
    configs = (Config(choice=rule, calibrate=False, n_refits=2) for rule in ("typical", "gap"))
    ours = [
        run_table(table, config, seed, n_jobs=1, journal=searched(name, seed)).arrays["labels"]
        for config in configs
    ]
    classes = np.unique(table.truth, return_inverse=True)[1]
    found = (*ours, *other_methods(name, seed))
    return [truth_metrics(labels, classes)["truth.recovery"] for labels in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse", action="store_true", help="read the cache of an earlier run")
    if not parser.parse_args().reuse:
        cache.clear(warn=False)
    summary, tables, headline = [], [], {}
    for suite in SUITES:
        names = [name for name, entry in entries().items() if entry.suite == suite]
        found = each(recoveries, [(name, seed) for name in names for seed in SEEDS])
        by_table = np.reshape(found, (len(names), len(SEEDS), len(METHODS))).mean(axis=1)
        means = by_table.mean(axis=0).tolist()
        published = [AS_PUBLISHED.get(name) for name in names]
        summary.append([suite, *means, None if None in published else float(np.mean(published))])
        rows = zip(names, by_table.tolist(), published, strict=True)
        columns = [*METHODS.values(), "As published"]
        tables.append(
            StudyTable(
                f"The {suite} suite",
                ["Table", *columns],
                [[name, *row, figure] for name, row, figure in rows],
            )
        )
        headline |= {f"{suite}_{key}": mean for key, mean in zip(METHODS, means, strict=True)}
    record(
        "recovery",
        "Recovery of known classes",
        "Recovery is the adjusted Rand index on the assigned rows, floored at 0, times the share "
        f"of rows assigned: here its mean over {len(SEEDS)} seeds, on standardised columns. "
        "k-means told k keeps the best of ten starts. k-means by silhouette tries k from 2 to "
        f"{MOST_MEANS} and judges each on {SILHOUETTE_ROWS:,} rows. umap-learn and hdbscan run at "
        "their defaults. The last column is what the method's author reported for one seed.\n\n"
        "starfold's default rule and search ranges were chosen on these same tables, so expect "
        "somewhat less on others.",
        [StudyTable("Means", ["Suite", *columns], summary), *tables],
        headline,
        engine="umap-learn",
    )


if __name__ == "__main__":
    main()
