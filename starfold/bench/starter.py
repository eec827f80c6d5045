"""The files that `starfold init` writes into a user's repository."""

import json
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from starfold.base.files import shipped
from starfold.bench.suite import SUITE_FILE

REQUIREMENTS = Path("bench/requirements.txt")
UNKNOWN_SOURCE = "git+https://github.com/OWNER/starfold@COMMIT"
_TEMPLATES = {
    SUITE_FILE: "suite.toml",
    Path(".github/workflows/starfold-check.yml"): "check.yml",
    Path(".github/workflows/starfold-site.yml"): "site.yml",
}


def starter_files() -> dict[Path, str]:
    folder = shipped("templates") / "init"
    python = "{}.{}".format(*sys.version_info)
    texts = {
        path: (folder / name).read_text("utf-8").replace("PYTHON_VERSION", python)
        for path, name in _TEMPLATES.items()
    }
    return texts | {REQUIREMENTS: _requirements(distribution("starfold"))}


def _requirements(starfold: Distribution) -> str:
    pins = [f"{name}=={version}" for name, version in sorted(_dependencies(starfold).items())]
    heading = "# What CI installs. A new version can move a number, so all are pinned."
    return "\n".join([heading, f"starfold @ {source_of(starfold)}", *pins, ""])


def source_of(package: Distribution) -> str:
    """The git address and commit that it was installed from (PEP 610), if CI could reach them."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme == "file":
        return UNKNOWN_SOURCE
    source = f"{origin['vcs_info']['vcs']}+{url.geturl()}@{origin['vcs_info']['commit_id']}"
    return source + (f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else "")


def _dependencies(package: Distribution) -> dict[str, str]:
    """The installed version of everything that it needs on every system, however indirectly."""
    versions: dict[str, str] = {}
    pending = [package]
    while pending:
        for needed in map(Requirement, pending.pop().requires or []):
            name = canonicalize_name(needed.name)
            if name not in versions and needed.marker is None:
                pending.append(distribution(name))
                versions[name] = pending[-1].version
    return versions
