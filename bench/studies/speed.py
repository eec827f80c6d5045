"""Time starfold beside the same method on stock umap-learn and hdbscan, or on large tables.

Run it from the repository's root, on an idle machine: python -m bench.studies.speed [--large]
"""

import argparse
import math
import platform
import statistics
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np

from bench.speed.inputs import blobs, write_table
from bench.speed.measuring import Cost, command_cost
from starfold.base.config import Config
from starfold.record.provenance import versions
from starfold.record.store import read_record
from starfold.record.study import Study, StudyTable, write_study
from starfold.tables.load import load_table

COMMAND = "python -m bench.studies.speed"
CORES = joblib.cpu_count()
MACHINE = f"{CORES} cores of a {platform.system()} {platform.machine()} machine"

# How many fits the published method made on each table, and how many more to calibrate.
PUBLISHED_FITS = {"digits": 314, "apogee": 334}
CALIBRATION_FITS = 1938
N_SETTINGS = 16
LARGE_ROWS = (100_000, 1_000_000)


def run_cost(*words, repeats=1, **environment):
    """The median time and highest peak of `starfold run`, and its last record."""
    costs = []
    for _ in range(repeats):
        with TemporaryDirectory() as folder:
            costs.append(command_cost("run", *words, "--out", "run", folder=folder, **environment))
            record = read_record(Path(folder, "run"))
    seconds, peaks = zip(*costs, strict=True)
    print(f"starfold run {' '.join(map(str, words))}: {statistics.median(seconds):.1f} s")
    return Cost(statistics.median(seconds), max(peaks)), record


def published_settings(rows):
    """Sobol points over the published search space, as arguments of UMAP and of HDBSCAN."""
    from scipy.stats.qmc import Sobol

    def log_scale(position, low, high):
        return low * math.exp(position * math.log(high / low))

    for neighbours, distance, dimensions, size, samples in Sobol(5, seed=0).random(N_SETTINGS):
        least = round(log_scale(size, 5, max(50, rows // 20)))
        layout = {
            "n_neighbors": round(log_scale(neighbours, 5, 100)),
            "min_dist": distance / 2,
            "n_components": math.floor(2 + 9 * dimensions),
        }
        core = max(1, round(least * log_scale(samples, 0.05, 1)))
        yield layout, {"min_cluster_size": least, "min_samples": core}


def stock_fit_seconds(values):
    """The mean CPU time of a single-threaded fit on 80% of the rows."""
    import numba
    from hdbscan import HDBSCAN
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits
    from umap import UMAP

    drawn = np.random.default_rng(0).choice(values, round(0.8 * len(values)), replace=False)
    points = StandardScaler().fit_transform(drawn).astype(np.float32)
    distances, neighbours = NearestNeighbors().fit(points).kneighbors(points, 100)

    def seconds(layout, cut):
        nearest = slice(layout["n_neighbors"])
        graph = neighbours[:, nearest].copy(), distances[:, nearest].astype(np.float32)
        umap = UMAP(**layout, precomputed_knn=graph, compatibility_layout=False, random_state=0)
        started = time.process_time()
        HDBSCAN(**cut, core_dist_n_jobs=1).fit(umap.fit_transform(points))
        return time.process_time() - started

    numba.set_num_threads(1)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        # The quicker of two fits leaves out any compiling.
        return statistics.mean(
            min(seconds(*setting), seconds(*setting)) for setting in published_settings(len(values))
        )


def speed_study(repeats):
    headline, rows, costs = {}, [], {}
    for name, search_fits in PUBLISHED_FITS.items():
        per_fit = stock_fit_seconds(load_table(name).values)
        for key, flags, fits in [
            (name, [], search_fits + CALIBRATION_FITS),
            (f"{name}_no_calibration", ["--no-calibration"], search_fits),
        ]:
            costs[key], _ = run_cost(name, *flags, repeats=repeats)
            (seconds, peak), stock = costs[key], fits * per_fit / CORES
            headline |= {f"{key}_ratio": stock / seconds, f"{key}_seconds": seconds}
            calibration = "off" if flags else "on"
            rows.append(
                [name, calibration, fits, per_fit, stock, seconds, stock / seconds, mb(peak)]
            )

    one, two = (run_cost("apogee", "--jobs", jobs, repeats=repeats)[0].seconds for jobs in (1, 2))
    with TemporaryDirectory() as empty:
        first = run_cost("digits", NUMBA_CACHE_DIR=empty)[0].seconds
    later = costs["digits"].seconds
    headline |= {"two_jobs_speedup": one / two, "compile_seconds": first - later}

    columns = ["Table", "Calibration", "Stock fits", "Stock fit (s)", "Stock (s)", "starfold (s)"]
    return Study(
        title="Speed",
        method=f"The wall time of `starfold run` at its defaults on {MACHINE}, with start-up and "
        f"the report included and the kernels already compiled: the median of {repeats} runs.\n\n"
        "The time on stock libraries is an estimate: the number of fits that the published method "
        "makes, times the mean CPU time of one umap-learn and hdbscan fit, divided by the cores. "
        f"That mean is over {N_SETTINGS} Sobol settings of the published search space, on 80% of "
        "the rows. The estimate favours the libraries: they use umap-learn's faster optimiser and "
        "every core in full, and pay nothing for neighbours, compiling, scoring or a report. "
        "starfold's defaults make other numbers of fits, so the ratio compares whole analyses.",
        command=COMMAND,
        tables=[
            StudyTable("Beside stock libraries", [*columns, "Ratio", "Peak memory (MB)"], rows),
            StudyTable(
                "One job against two",
                ["Table", "One job (s)", "Two jobs (s)", "Ratio"],
                [["apogee", one, two, one / two]],
            ),
            StudyTable(
                "The first run, which compiles",
                ["Table", "First run (s)", "Later runs (s)", "Compiling (s)"],
                [["digits", first, later, first - later]],
            ),
        ],
        headline=headline,
        versions=versions(Config(engine="umap-learn")),
    )


def scale_study(repeats):
    apogee = run_cost("apogee", repeats=repeats)[0].seconds
    headline, rows = {}, []
    for count in LARGE_ROWS:
        with TemporaryDirectory() as folder:
            path = Path(folder, "blobs.parquet")
            write_table(path, *blobs(count, 8, 8))
            (seconds, peak), record = run_cost(path, "--truth", "planted")
        figures = {
            "seconds": seconds,
            "times_apogee": seconds / apogee,
            "peak_mb": mb(peak),
            "groups": len(record.groups),
            "recovery": record.metrics["truth.recovery"],
        }
        headline |= {f"rows_{count}_{name}": value for name, value in figures.items()}
        rows.append([count, *figures.values()])
    columns = ["Rows", "Time (s)", "Times that of apogee", "Peak memory (MB)", "Groups", "Recovery"]
    return Study(
        title="Large tables",
        method=f"One `starfold run` at its defaults on {MACHINE}, from a Parquet file to the "
        "report. Each table has eight columns and eight unit Gaussians that hold from 2% to 23% of "
        "the rows, with centres drawn from a Gaussian ten times as wide.",
        command=f"{COMMAND} --large",
        tables=[StudyTable("Planted groups", columns, rows)],
        headline=headline,
        versions=versions(Config()),
    )


def mb(size):
    return round(size / 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="record scale.json, not speed.json")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median")
    parser.add_argument("--out", type=Path, default=Path("bench/results/studies"))
    arguments = parser.parse_args()
    name, measure = ("scale", scale_study) if arguments.large else ("speed", speed_study)
    run_cost("digits")  # compiles the kernels
    study = measure(arguments.repeats)
    write_study(study, arguments.out / f"{name}.json")
    for key, value in study.headline.items():
        print(f"{key}: {value:,.2f}")


if __name__ == "__main__":
    main()
