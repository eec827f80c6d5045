"""Where, when and with what a run was made. It names no user, host or folder."""

import platform
import subprocess
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from starfold.base.config import Config
from starfold.record.schema import Provenance

_ALWAYS = ("starfold", "numpy", "scipy", "numba", "llvmlite", "optuna", "scikit-learn")
_BY_ENGINE = {"fast": (), "umap-learn": ("umap-learn", "hdbscan")}


def versions(config: Config) -> dict[str, str]:
    """The libraries that can change a result."""
    names = _ALWAYS + _BY_ENGINE[config.engine]
    return {"python": platform.python_version()} | {name: version(name) for name in names}


def provenance(command: str, config: Config, jobs: int, seconds: dict[str, float]) -> Provenance:
    """For a run that has just ended, after `seconds["total"]`."""
    started = datetime.now(UTC) - timedelta(seconds=seconds["total"])
    return Provenance(
        command=command,
        started=started.isoformat(timespec="seconds"),
        seconds={stage: round(spent, 3) for stage, spent in seconds.items()},
        jobs=jobs,
        versions=versions(config),
        commit=_commit(),
        machine=f"{platform.system()} {platform.machine()}",
    )


def _commit() -> str | None:
    """That of the repository in which the run was started, if any."""
    try:
        return subprocess.check_output(
            ["git", "rev-parse", "HEAD"], stderr=subprocess.DEVNULL, text=True
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
