"""Whether the seed decides the answer: python -m bench.studies.stability"""

from itertools import combinations

import numpy as np

import starfold
from bench.studies.recording import record
from starfold.indices.external import adjusted_rand
from starfold.record.study import StudyTable

SEEDS = range(5)


def main():
    summary, runs = [], []
    for name in ("digits", "apogee"):
        results = [starfold.recover(name, random_state=seed) for seed in SEEDS]
        pairs = combinations([result.labels + 1 for result in results], 2)
        likeness = [adjusted_rand(*pair) for pair in pairs]
        summary.append([name, float(np.median(likeness)), min(likeness)])
        for seed, result in zip(SEEDS, results, strict=True):
            published = starfold.Config(consensus_cut="hdbscan", calibrate=False)
            other_cut = starfold.recover(name, published, random_state=seed)
            agreements = (each.consensus.agreement for each in (result, other_cut))
            runs.append([name, seed, result.metrics["groups.count"], result.verdict, *agreements])
    columns = ["Table", "Seed", "Groups", "Verdict", "Consensus agreement", "With the HDBSCAN cut"]
    record(
        "stability",
        "Stability over seeds",
        f"Default runs with {len(SEEDS)} seeds. Each pair of emitted partitions is compared by "
        "the adjusted Rand index, with noise as one more label. The last column repeats a run with "
        'the published cut, `consensus_cut = "hdbscan"`.',
        [
            StudyTable("Pairs of seeds", ["Table", "Median ARI", "Least ARI"], summary),
            StudyTable("Each run", columns, runs),
        ],
        {f"{name}_median_ari": median for name, median, _ in summary},
    )


if __name__ == "__main__":
    main()
