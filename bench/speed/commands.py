"""Each command in a process of its own. `eval partition` is in partition.py."""

from pathlib import Path

import tomlkit

from .inputs import SETTINGS, SHAPES, table, write_table
from .measuring import command_cost

_TABLE = "table.parquet --config config.toml"
_RUN = f"run {_TABLE} --truth planted"
# In order: the later ones read what the earlier ones wrote.
ON_EACH_TABLE = {
    "run --dry-run": f"{_RUN} --dry-run",
    "run": f"{_RUN} --out tested",
    "audit": f"audit {_TABLE} --labels planted --out audited",
    "replicate": "replicate tested second.parquet",
    "figures": "figures tested",
}
ON_A_SMALL_ONE = {
    "--help": "--help",
    "datasets": "datasets",
    "run --no-calibration": f"{_RUN} --no-calibration --out untested",
    "compare": "compare untested tested",
    "bench CASE": "bench blobs --accept",
    "bench BENCHMARK": "bench race --accept",
    "check": "check",
    "tolerances": "tolerances blobs --seeds 2",
    "report": "report",
    "init": "init",
}
CASES = {
    f"{name}, {shape}": (line, shape) for shape in SHAPES for name, line in ON_EACH_TABLE.items()
}
CASES |= {name: (line, "small") for name, line in ON_A_SMALL_ONE.items()}
SUITE = {
    "cases": {
        "blobs": {"table": "table.parquet", "options": {"truth": "planted"}, "config": SETTINGS}
    },
    "methods": {
        "ours": {"config": SETTINGS},
        "kmeans": {"estimator": "sklearn.cluster:KMeans", "told_k": "n_clusters"},
    },
    "benchmarks": {"race": {"tables": ["blobs"], "methods": ["ours", "kmeans"]}},
}


def write_repository(folder, shape):
    (folder / "bench").mkdir(parents=True)
    values, truth = table(shape)
    write_table(folder / "table.parquet", values, truth)
    write_table(folder / "second.parquet", values + 0.01, truth)
    (folder / "bench/suite.toml").write_text(tomlkit.dumps(SUITE))
    (folder / "config.toml").write_text(tomlkit.dumps(SETTINGS))


class Commands:
    params = (list(CASES),)
    param_names = ("command",)

    def setup_cache(self):
        for shape in SHAPES:
            write_repository(Path(shape), shape)
        command_cost(*_RUN.split(), folder="small")  # compiles the kernels
        return {name: command_cost(*line.split(), folder=at) for name, (line, at) in CASES.items()}

    def track_time(self, costs, command):
        return costs[command].seconds

    def track_peak_memory(self, costs, command):
        return costs[command].peak_bytes

    track_time.unit = "seconds"
    track_peak_memory.unit = "bytes"
