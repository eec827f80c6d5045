"""The partition indices beside scikit-learn and SciPy, and their cost at scale."""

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


def write_pairs(path, labels):
    Path(path).write_text("".join(f"{label}\ts{i}\n" for i, label in enumerate(labels)))


class Distances:
    """All six at 5,000 samples, against the three that the libraries have."""

    params = (2, 10, 100)
    param_names = ("clusters",)

    def setup(self, clusters):
        from scipy.spatial.distance import pdist, squareform

        points, self.labels = clumps(SAMPLES, clusters)
        self.pairs, self.apart = pdist(points), pdist(self.labels[:, None]) > 0
        self.square = squareform(self.pairs)

    def track_speedup(self, clusters):
        from scipy.stats import kendalltau, pearsonr
        from sklearn.metrics import silhouette_score

        theirs, expected = timed(
            lambda: [
                silhouette_score(self.square, self.labels, metric="precomputed"),
                pearsonr(self.pairs, self.apart).statistic,
                kendalltau(self.pairs, self.apart).statistic,
            ]
        )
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
        script = "from starfold.cli.main import main; main()"
        arguments = ["eval", "partition", "small.tsv", "--other", "small.tsv", "-o", "scores.tsv"]
        subprocess.run([sys.executable, "-c", script, *arguments], check=True)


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
