"""Time starfold beside the same method on stock umap-learn and hdbscan, or beside one plain fit.

Run it from the repository's root, on an idle machine: python -m bench.studies.speed [--large]
"""

import argparse
import math
import multiprocessing
import os
import platform
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import joblib
import numpy as np
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

from bench.speed.inputs import touching, with_rare_group, write_table
from bench.speed.measuring import Cost, command_cost
from starfold.base.config import Config
from starfold.record.provenance import versions
from starfold.record.store import read_run
from starfold.record.study import Study, StudyTable, write_study
from starfold.tables.load import load_table

COMMAND = "python -m bench.studies.speed"
CORES = joblib.cpu_count()
MACHINE = f"{CORES} cores of a {platform.system()} machine whose CPU is a {get_host_cpu_name()}"
# Most laptops and CI runners lack AVX-512. Without the features, numba would take the host's.
AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}

# How many fits the published method made on each table, and how many more to calibrate.
PUBLISHED_FITS = {"digits": 314, "apogee": 334}
CALIBRATION_FITS = 1938
N_SETTINGS = 16
# Rows, columns, groups, and the directions in which the groups lie.
KINDS = {
    "short": (20_000, 5, 5, 5),
    "crowded": (20_000, 768, 100, 32),
    "wide": (30_000, 768, 30, 32),
    "middling": (80_000, 50, 20, 20),
    "long": (200_000, 6, 10, 6),
}
MILLION, RARE_ROWS = 1_000_000, 300


def run_cost(*words, repeats=1, command="run", **environment):
    """The median time and highest peak of a command, and its last run."""
    costs = []
    for _ in range(repeats):
        with TemporaryDirectory() as folder:
            costs.append(
                command_cost(command, *words, "--out", "run", folder=folder, **environment)
            )
            run = read_run(Path(folder, "run"))
    seconds, peaks = zip(*costs, strict=True)
    print(f"starfold {command} {' '.join(map(str, words))}: {statistics.median(seconds):.1f} s")
    return Cost(statistics.median(seconds), max(peaks)), run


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


def stock_fit_seconds(values, tries):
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
        return statistics.mean(
            min(seconds(*setting) for _ in range(tries))
            for setting in published_settings(len(values))
        )


def speed_study(repeats):
    headline, rows, costs = {}, [], {}
    for name, search_fits in PUBLISHED_FITS.items():
        # On the first table, the quicker of two fits leaves out all compiling.
        per_fit = stock_fit_seconds(load_table(name).values, tries=1 if rows else 2)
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

    one, two = (run_cost("apogee", "--jobs", jobs)[0].seconds for jobs in (1, 2))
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


def plain_fit(values):
    """What a user would run instead: its wall time on all cores, and its labels."""
    from hdbscan import HDBSCAN
    from umap import UMAP

    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        layout = UMAP(min_dist=0.0).fit_transform(values)
        labels = HDBSCAN(max(10, len(values) // 1000), 10).fit_predict(layout)
    return time.perf_counter() - started, labels


def on_table(values, truth, *commands):
    """For each command, its cost and its run, from a Parquet file."""
    with TemporaryDirectory() as folder:
        write_table(path := Path(folder, "table.parquet"), values, truth)
        flags = {"run": "--truth", "audit": "--labels"}
        return [run_cost(path, flags[name], "planted", command=name) for name in commands]


def race():
    """The figures of each kind of table."""
    from sklearn.metrics import adjusted_rand_score

    found = {}
    for name, shape in KINDS.items():
        values, truth = touching(*shape)
        # These compile both sides. umap-learn's path changes at 4,096 rows.
        on_table(values[:6000], truth[:6000], "run", "audit")
        plain_fit(values[:5000])
        (ours, run), (audit, _) = on_table(values, truth, "run", "audit")
        theirs, labels = plain_fit(values)
        found[name] = {
            "one_fit_seconds": theirs,
            "seconds": ours.seconds,
            "ratio": theirs / ours.seconds,
            "one_fit_ari": adjusted_rand_score(truth, labels),
            "ari": adjusted_rand_score(truth, run.arrays["labels"]),
            "peak_mb": mb(ours.peak_bytes),
            "audit_seconds": audit.seconds,
            "audit_share": audit.seconds / ours.seconds,
        }
    return found


def race_under(environment):
    """In a new process, since the libraries choose their instructions as they load."""
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, environment), ProcessPoolExecutor(1, spawn) as pool:
        return pool.submit(race).result()


def beside_one_fit(headline):
    races = {"native": race_under({})}
    if get_host_cpu_features().get("avx512f"):
        races["AVX2 only"] = race_under(AVX2_ONLY)
    rows = []
    for name, shape in KINDS.items():
        rows += [[name, *shape[:3], how, *found[name].values()] for how, found in races.items()]
        worse = min((found[name] for found in races.values()), key=lambda each: each["ratio"])
        headline |= {f"{name}_{key}": value for key, value in worse.items()}
    ratios = [headline[f"{name}_ratio"] for name in KINDS]
    headline |= {"least_ratio": min(ratios), "most_ratio": max(ratios)}
    columns = ["Table", "Rows", "Columns", "Groups", "Instructions", "One fit (s)", "starfold (s)"]
    columns += ["Ratio", "ARI of one fit", "ARI of starfold", "Peak memory (MB)", "Audit (s)"]
    return StudyTable("Beside one plain fit", [*columns, "Audit / run"], rows)


def rare_group(headline, repeats):
    apogee = run_cost("apogee", repeats=repeats)[0].seconds
    values, truth = with_rare_group(MILLION, RARE_ROWS)
    (((seconds, peak), run),) = on_table(values, truth, "run")
    rare = truth == truth.max()
    overlaps = [
        (rare & inside).sum() / (rare | inside).sum()
        for each in run.record.tree
        if each.status == "distinct"
        for inside in [run.arrays["levels"][each.level] == each.group]
    ]
    figures = {
        "seconds": seconds,
        "times_apogee": seconds / apogee,
        "peak_mb": mb(peak),
        "recovery": run.record.metrics["truth.recovery"],
        "rare_jaccard": float(max(overlaps, default=0)),
    }
    headline |= {f"rows_{MILLION}_{name}": value for name, value in figures.items()}
    columns = ["Time (s)", "Times that of apogee", "Peak memory (MB)", "Recovery", "Rare Jaccard"]
    return StudyTable("A rare group in a million rows", columns, [[*figures.values()]])


def scale_study(repeats):
    headline = {}
    tables = [beside_one_fit(headline), rare_group(headline, repeats)]
    return Study(
        title="Large tables",
        method=f"One `starfold run` at its defaults on {MACHINE}, from a Parquet file to the "
        "report, with start-up included and the kernels already compiled. `starfold audit` is "
        "given the planted labels. The plain fit is umap-learn's `UMAP(min_dist=0)`, unseeded so "
        "that it uses every core, then hdbscan with `min_samples` of 10 and groups of a thousandth "
        "of the rows. It is timed warm, and pays nothing for imports, compiling or reading. Where "
        "the CPU has AVX-512, both sides are timed again without it, and the headline figures of "
        "each table are those with the lower ratio.\n\n"
        "The groups are Gaussians of unequal size and shape, on average 14 sigma apart. In the "
        "wider tables they lie in 32 or 20 directions, turned into all columns and blurred."
        f"\n\nThe million rows hold eight unit Gaussians in eight columns, and {RARE_ROWS} rows "
        "that are a fifth as wide and lie 12 sigma from the largest. Rare Jaccard is the best "
        "overlap of those rows with a distinct group of any level.",
        command=f"{COMMAND} --large",
        tables=tables,
        headline=headline,
        versions=versions(Config(engine="umap-learn")),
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
