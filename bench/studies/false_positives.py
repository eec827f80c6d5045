"""How often a table with no groups is said to have some: python -m bench.studies.false_positives"""

import argparse

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import starfold
from bench.studies import peers
from bench.studies.populations import HARD, SINGLE, UNSEEN
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.rivals import leiden

KINDS = (*SINGLE, *UNSEEN, *HARD)
ALPHAS = (0.01, 0.05, 0.2)
LABELS = {"overall": "starfold", "kmeans": "Audit of k-means", "leiden": "Audit of Leiden"}
VARIANTS = {
    "blanks": "Supported with 15% blanks",
    "wide": "Supported in 768 columns",
}


def drawn(population, seed, least=100, most=6000):
    rng = np.random.default_rng([seed, KINDS.index(population)])
    return population(rng, round(least * (most / least) ** rng.random())), rng


def least_p(result):
    """The smallest alpha at which groups would be claimed, if that is under the run's own."""
    return result.borders.query("level == 0")["p"].min() if peers.supported(result) else 1


def alarms(population, seed):
    X, _ = drawn(population, seed)
    means = KMeans(2 + seed % 5, random_state=seed).fit_predict(scale(X))
    given, alpha = (means, leiden.cluster(scale(X), seed)), max(ALPHAS)
    audits = [peers.audit(X, labels, seed, alpha=alpha) for labels in given]
    return [*map(least_p, (peers.recover(X, seed, alpha=alpha), *audits))]


def with_blanks(population, seed):
    X, rng = drawn(population, seed, most=2000)
    return peers.supported(peers.recover(np.where(rng.random(X.shape) < 0.15, np.nan, X), seed))


def widened(population, seed):
    X, rng = drawn(population, seed, most=2000)
    X = scale(X) @ rng.normal(size=(X.shape[1], 768)) / np.sqrt(X.shape[1])
    return peers.supported(peers.recover(X + 0.5 * rng.normal(size=X.shape), seed))


def unless_refused(function, population, seed):
    try:
        return function(population, seed)
    except starfold.InputError:
        return None


def by_kind(function, seeds):
    cases = [(function, population, seed) for population in KINDS for seed in seeds]
    found = each(unless_refused, cases)
    return [found[at : at + len(seeds)] for at in range(0, len(found), len(seeds))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=peers.FIRST_SEED)
    parser.add_argument("--draws", type=int, default=12)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    fewer, names = seeds[: max(len(seeds) // 3, 1)], [kind.__name__ for kind in KINDS]

    kinds = [np.array([draw for draw in draws if draw]) for draws in by_kind(alarms, seeds)]
    rows = [
        [name, len(p), *(p <= 0.05).mean(axis=0).tolist()]
        for name, p in zip(names, kinds, strict=True)
    ]
    print(*rows, sep="\n", flush=True)
    single, unseen = np.vstack(kinds[: len(SINGLE)]), np.vstack(kinds[len(SINGLE) : -len(HARD)])
    by_alpha = [[alpha, *(single <= alpha).mean(axis=0).tolist()] for alpha in ALPHAS]
    headline = {"tables": len(single)}
    for at, key in enumerate(LABELS):
        headline[key] = by_alpha[1][1 + at]
        headline |= {f"{key}_at_{alpha}": shares[at] for alpha, *shares in by_alpha}
        headline[f"{key}_worst_kind"] = max(row[2 + at] for row in rows[: len(SINGLE)])
        headline[f"{key}_unseen"] = float((unseen[:, at] <= 0.05).mean())
        headline[f"{key}_staircase"] = rows[-1][2 + at]
    variants = [by_kind(function, fewer) for function in (with_blanks, widened)]
    for key, found in zip(VARIANTS, variants, strict=True):
        headline[key] = peers.share(np.ravel(found[: len(SINGLE)]))
    shares = [[*map(peers.share, found)] for found in variants]
    record(
        "false_positives",
        "False alarms",
        f"{len(seeds)} tables from each of {len(KINDS)} populations that have no groups, with "
        f"100 to 6,000 rows (even in the logarithm) and seeds {seeds[0]} to {seeds[-1]}. "
        f"{peers.SHORTCUT} k-means has k from 2 to 6 in turn. Each run has an alpha of "
        f"{max(ALPHAS)}, and counts at a lower one if a border of level 0 has a p under that. "
        "A table that starfold refuses is not counted."
        f"\n\nThe totals are of the first {len(SINGLE)} kinds. The next {len(UNSEEN)} had "
        "no rule made for them, and the last has true valleys between its corners."
        f"\n\nThe variants have {len(fewer)} tables of each kind, of up to 2,000 rows: with blank "
        "cells, and turned into 768 columns with noise.\n\n"
        + "\n\n".join(f"`{kind.__name__}`: {kind.__doc__}" for kind in KINDS),
        [
            StudyTable(
                "Share said to have groups", ["Population", "Tables", *LABELS.values()], rows
            ),
            StudyTable("By alpha", ["alpha", *LABELS.values()], by_alpha),
            StudyTable(
                "Variants",
                ["Population", *VARIANTS.values()],
                [list(row) for row in zip(names, *shares, strict=True)],
            ),
        ],
        headline,
    )


if __name__ == "__main__":
    main()
