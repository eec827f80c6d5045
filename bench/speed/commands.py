"""Each command in a process of its own. `eval partition` is in partition.py."""

from pathlib import Path

import tomlkit

from .inputs import SETTINGS, SHAPES, table, write_table
from .measuring import command_cost

_RUN = "run table.parquet --truth planted --config config.toml"
# In order: the later ones read what the earlier ones wrote.
COMMANDS = {
    "--help": "--help",
    "datasets": "datasets",
    "run --dry-run": f"{_RUN} --dry-run",
    "run --no-calibration": f"{_RUN} --no-calibration --out untested",
    "run": f"{_RUN} --out tested",
    "compare": "compare untested tested",
    "bench": "bench --accept",
    "check": "check",
    "tolerances": "tolerances blobs --seeds 2",
    "report": "report",
}


def write_repository(folder, shape):
    (folder / "bench").mkdir(parents=True)
    write_table(folder / "table.parquet", *table(shape))
    case = {"table": "table.parquet", "options": {"truth": "planted"}, "config": SETTINGS}
    (folder / "bench/suite.toml").write_text(tomlkit.dumps({"cases": {"blobs": case}}))
    (folder / "config.toml").write_text(tomlkit.dumps(SETTINGS))


class Commands:
    params = (list(COMMANDS), SHAPES)
    param_names = ("command", "table")

    def setup_cache(self):
        costs = {}
        for shape in SHAPES:
            write_repository(Path(shape), shape)
            if not costs:  # compiles the kernels
                command_cost(*_RUN.split(), folder=shape)
            for name, line in COMMANDS.items():
                costs[name, shape] = command_cost(*line.split(), folder=shape)
        return costs

    def track_time(self, costs, command, shape):
        return costs[command, shape].seconds

    def track_peak_memory(self, costs, command, shape):
        return costs[command, shape].peak_bytes

    track_time.unit = "seconds"
    track_peak_memory.unit = "bytes"
