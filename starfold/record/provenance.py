"""Where, when and with what a run was made. It names no user, host or folder."""

import platform
import subprocess
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from starfold.base.config import Config
from starfold.record.schema import Provenance

DIRTY = "-dirty"  # ends a commit that does not hold all of the run's code and data

_OUTPUTS = ("bench/results", "reports", "starfold-runs", "__pycache__")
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
        commit=current_commit(),
        machine=machine(),
    )


def machine() -> str:
    return f"{platform.system()} {platform.machine()}"


def current_commit() -> str | None:
    """That of the repository in which the run was started, if any, marked if it has changes."""
    outputs = (f":(top,exclude,glob)**/{folder}/**" for folder in _OUTPUTS)
    try:
        commit = git("rev-parse", "HEAD")
        return commit + DIRTY if git("status", "--porcelain", "--", ":/", *outputs) else commit
    except (OSError, subprocess.CalledProcessError):
        return None


def git(*words: str) -> str:
    command = ["git", "--no-optional-locks", *words]
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).strip()
