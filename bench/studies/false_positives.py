"""How often a table with no groups is said to have some: python -m bench.studies.false_positives"""

import argparse

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import starfold
from bench.rivals import leiden
from bench.studies import peers
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.tables.populations import SINGLE

LABELS = {"overall": "starfold", "kmeans": "Audit of k-means", "leiden": "Audit of Leiden"}
VARIANTS = {
    "blanks": "Supported with 15% blanks",
    "wide": "Supported in 768 columns",
    "finer": "Three groups: a false finer level",
}


def drawn(population, seed, least=100, most=6000):
    rng = np.random.default_rng([seed, SINGLE.index(population)])
    return population(rng, round(least * (most / least) ** rng.random())), rng


def alarms(population, seed):
    X, _ = drawn(population, seed)
    means = KMeans(2 + seed % 5, random_state=seed).fit_predict(scale(X))
    audits = [peers.audit(X, labels, seed) for labels in (means, leiden.cluster(scale(X), seed))]
    claims = [None] * len(peers.PEERS) if seed % 5 else peers.peer_claims(X, seed)
    return [*map(peers.supported, (peers.recover(X, seed), *audits)), *claims]


def with_blanks(population, seed):
    X, rng = drawn(population, seed, most=2000)
    return peers.supported(peers.recover(np.where(rng.random(X.shape) < 0.15, np.nan, X), seed))


def widened(population, seed):
    X, rng = drawn(population, seed, most=2000)
    X = scale(X) @ rng.normal(size=(X.shape[1], 768)) / np.sqrt(X.shape[1])
    return peers.supported(peers.recover(X + 0.5 * rng.normal(size=X.shape), seed))


def split_falsely(population, seed):
    """The three groups lie a whole number apart, so that counts and ratings stay whole."""
    X, rng = drawn(population, seed, least=300, most=3000)
    steps = np.ceil(8 * X.std(axis=0)) * rng.permuted(np.tile([[0], [1], [2]], X.shape[1]), axis=0)
    return peers.recover(X + steps[np.arange(len(X)) % 3], seed).metrics["levels.finest"] > 3


def unless_refused(function, population, seed):
    try:
        return function(population, seed)
    except starfold.InputError:
        return None


def by_kind(function, seeds):
    cases = [(function, population, seed) for population in SINGLE for seed in seeds]
    found = each(unless_refused, cases)
    return [found[at : at + len(seeds)] for at in range(0, len(found), len(seeds))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=peers.FIRST_SEED)
    parser.add_argument("--draws", type=int, default=50)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    fewer, names = seeds[: len(seeds) // 10], [*(kind.__name__ for kind in SINGLE), "all"]

    kinds = [[draw for draw in draws if draw] for draws in by_kind(alarms, seeds)]
    kinds.append([draw for draws in kinds for draw in draws])
    rows = [
        [name, len(draws), *map(peers.share, zip(*draws, strict=True))]
        for name, draws in zip(names, kinds, strict=True)
    ]
    print(*rows, sep="\n", flush=True)
    variants = [by_kind(function, fewer) for function in (with_blanks, widened, split_falsely)]
    shares = [[*map(peers.share, kinds), peers.share(np.ravel(kinds))] for kinds in variants]
    titles = [*LABELS.values(), *peers.PEERS]
    headline = dict(zip([*LABELS, *peers.PEERS.values()], rows[-1][2:], strict=True))
    for at, key in enumerate(("worst_kind", "kmeans_worst_kind", "leiden_worst_kind"), 2):
        headline[key] = max(row[at] for row in rows)
    record(
        "false_positives",
        "False alarms",
        f"{len(seeds)} tables from each of {len(SINGLE)} populations that have no groups, with "
        f"100 to 6,000 rows (even in the logarithm) and seeds {seeds[0]} to {seeds[-1]}. "
        f"{peers.SHORTCUT} k-means has k from 2 to 6 in turn. The peers get every fifth table, "
        "and claim groups if they return more than one. "
        "A table that starfold refuses, or on which a peer fails, is not counted."
        f"\n\nThe variants have {len(fewer)} tables of each kind, of up to 3,000 rows: with blank "
        "cells; turned into 768 columns, with noise; and as three groups at least 8 sigma apart "
        "in every column, where any fourth group is false.\n\n"
        + "\n\n".join(f"`{kind.__name__}`: {kind.__doc__}" for kind in SINGLE),
        [
            StudyTable("Share said to have groups", ["Population", "Tables", *titles], rows),
            StudyTable(
                "Variants",
                ["Population", *VARIANTS.values()],
                [list(row) for row in zip(names, *shares, strict=True)],
            ),
        ],
        headline | {key: float(row[-1]) for key, row in zip(VARIANTS, shares, strict=True)},
    )


if __name__ == "__main__":
    main()
