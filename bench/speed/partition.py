"""The partition indices beside scikit-learn and SciPy, and their cost at scale."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from starfold import evaluate
from starfold.indices.distance import DistanceIndices
from starfold.indices.matrix import Matrix, storage

from .inputs import QUICK

SHRINK = 20 if QUICK else 1
SAMPLES, MANY_SAMPLES, MILLION = 5_000 // SHRINK, 20_000 // SHRINK, 1_000_000 // SHRINK**2


def clumps(samples, clusters, dimensions=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(clusters, size=samples)
    centres = 2 * rng.normal(size=(clusters, dimensions))
    points = centres[labels] + rng.normal(size=(samples, dimensions))
    return points, np.unique(labels, return_inverse=True)[1]


def timed(function):
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def command(*arguments):
    from starfold.cli.main import app

    app(["eval", "partition", *arguments, "-o", "scores.tsv"], standalone_mode=False)


def whole_command(*arguments):
    script = "from starfold.cli.main import main; main()"
    words = ["eval", "partition", *arguments, "-o", "scores.tsv"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)


def write_pairs(path, labels):
    Path(path).write_text("".join(f"{label}\ts{i}\n" for i, label in enumerate(labels)))


def by_the_libraries(square, pairs, labels):
    """The CPU time of the three indices that they have, and their values."""
    from scipy.spatial.distance import pdist
    from scipy.stats import kendalltau, pearsonr
    from sklearn.metrics import silhouette_score

    apart = (pdist(labels[:, None]) > 0).astype(float)
    return timed(
        lambda: [
            silhouette_score(square, labels, metric="precomputed"),
            pearsonr(pairs, apart).statistic,
            kendalltau(pairs, apart).statistic,
        ]
    )


class Distances:
    """All six at 5,000 samples, against the three that the libraries have."""

    params = (2, 17, 100)
    param_names = ("clusters",)

    def setup(self, clusters):
        from scipy.spatial.distance import pdist, squareform

        points, self.labels = clumps(SAMPLES, clusters)
        self.pairs = pdist(points)
        self.square = squareform(self.pairs)

    def track_speedup(self, clusters):
        theirs, expected = by_the_libraries(self.square, self.pairs, self.labels)
        ours, found = timed(lambda: evaluate(self.labels, distances=self.square))
        compared = [found["silhouette"], found["gamma"], found["tau"]]
        np.testing.assert_allclose(compared, expected, rtol=0, atol=1e-6)
        return theirs / ours

    track_speedup.unit = "times faster"

    def track_further_group(self, clusters):
        """One partition, scored first and scored later: only the sort is carried over."""
        values = self.square.astype(storage(SAMPLES))
        matrix = Matrix(source="matrix", names=range(SAMPLES), values=values)
        sorting, indices = timed(lambda: DistanceIndices(matrix.among(np.arange(SAMPLES))))
        first, _ = timed(lambda: indices(self.labels))
        further, _ = timed(lambda: indices(self.labels))
        return further / (sorting + first)

    track_further_group.unit = "share of the first group's time"


class Batch:
    """The whole command on 17 cuts of a tree. The libraries get their distances ready in memory."""

    def track_speedup(self):
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import pdist, squareform

        pairs = pdist(clumps(SAMPLES, 17)[0]).round(6)
        square, links = squareform(pairs), linkage(pairs, "ward")
        cuts = [fcluster(links, clusters, "maxclust") for clusters in range(2, 19)]
        rows = np.column_stack([np.arange(SAMPLES), square])
        np.savetxt("batch.phy", rows, "s%d" + " %.6f" * SAMPLES)
        with Path("batch.tsv").open("w") as file:
            for group, labels in enumerate(cuts):
                file.writelines(f"g{group}\t{label}\ts{i}\n" for i, label in enumerate(labels))

        before = os.times()
        whole_command("batch.tsv", "--input-format", "long", "--matrix", "batch.phy")
        after = os.times()
        ours = after.children_user + after.children_system
        ours -= before.children_user + before.children_system
        theirs, expected = zip(*(by_the_libraries(square, pairs, c) for c in cuts), strict=True)
        found = np.genfromtxt("scores.tsv", names=True)[["silhouette", "gamma", "tau"]]
        np.testing.assert_allclose(found.tolist(), expected, rtol=0, atol=2e-6)
        return sum(theirs) / ours

    track_speedup.unit = "times faster"


class External:
    """All twelve on a million labels in 1,000 clusters a side, against scikit-learn's AMI."""

    def track_speedup(self):
        from sklearn.metrics import adjusted_mutual_info_score

        rng = np.random.default_rng(0)
        truth, other = rng.integers(1_000 // SHRINK, size=(2, MILLION))
        labels = np.where(rng.random(len(truth)) < 0.5, truth, other)
        theirs, expected = timed(lambda: adjusted_mutual_info_score(truth, labels))
        ours, found = timed(lambda: evaluate(labels, truth=truth))
        np.testing.assert_allclose(found["ami"], expected, rtol=0, atol=1e-6)
        return theirs / ours

    track_speedup.unit = "times faster"


class SmallFile:
    """The whole command, start-up included."""

    timer = time.perf_counter

    def setup(self):
        write_pairs("small.tsv", clumps(200, 5)[1])

    def time_command(self):
        whole_command("small.tsv", "--other", "small.tsv")


class Scale:
    """The command on a ladder and a square matrix of 20,000, and on a million coordinates."""

    params = ("tree", "matrix", "coords")
    param_names = ("target",)
    timer = time.process_time
    number, repeat, rounds, warmup_time = 1, 1, 1, 0

    def setup_cache(self):
        rng = np.random.default_rng(0)
        count = MANY_SAMPLES
        places = np.sort(rng.integers(10_000, size=count))
        for target in ("tree", "matrix"):
            write_pairs(f"{target}.pairs", places // 1_000)
        rungs = "".join(f",s{i}:{rng.random():.4f}):{rng.random():.4f}" for i in range(1, count))
        Path("tree").write_text("(" * (count - 1) + "s0:1" + rungs + ";")
        cells = np.array([f" {gap / 1_000:.3f}" for gap in range(10_000)], dtype=bytes)
        with Path("matrix").open("wb") as file:
            for i, place in enumerate(places):
                file.write(b"s%d%s\n" % (i, cells[abs(places - place)].tobytes()))

        points, labels = clumps(MILLION, 100)
        write_pairs("coords.pairs", labels)
        rows = np.column_stack([np.arange(len(points)), points])
        np.savetxt("coords", rows, "s%d" + "\t%.5f" * points.shape[1])

    def time_command(self, target):
        command(f"{target}.pairs", f"--{target}", target)

    def peakmem_command(self, target):
        command(f"{target}.pairs", f"--{target}", target)
