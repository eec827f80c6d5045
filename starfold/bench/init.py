"""The files that `starfold init` writes into a user's repository."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import Distribution, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from starfold.base.files import shipped
from starfold.bench.suite import SUITE_FILE
from starfold.record.provenance import git

REQUIREMENTS = Path("bench/requirements.txt")
UNKNOWN_SOURCE = "starfold @ git+https://github.com/OWNER/starfold@COMMIT"
# Without any user name or token. CI has no SSH key, so it asks such a host over HTTPS.
_HOSTED = re.compile(
    r"(https://(.*@)?(?P<web>[^/]+)/|(ssh://)?\w+@(?P<ssh>[^:/]+)(/|:(?!\d+/)))(?P<path>.+)"
)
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
    return "\n".join([heading, source_of(starfold), *pins, ""])


def source_of(package: Distribution) -> str:
    """The requirement that gives CI what was installed here (PEP 610), where that is known."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    url, vcs = origin.get("url", ""), origin.get("vcs_info")
    inside = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    if not url or "?" in url:  # an installer strips a password, but not a token in the query
        return UNKNOWN_SOURCE
    if not url.startswith("file:"):
        remote = f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
        return f"starfold @ {remote}{inside}"
    path = Path(url2pathname(urlsplit(url).path)).resolve()
    if (path / ".git").exists():  # a clone, which CI has not got even if it lies in the repository
        with suppress(OSError, subprocess.CalledProcessError):
            commit = vcs["commit_id"] if vcs else git("-C", str(path), "rev-parse", "HEAD")
            address = git("-C", str(path), "config", "remote.origin.url")
            if found := _HOSTED.fullmatch(address):
                host = found["web"] or found["ssh"]
                return f"starfold @ git+https://{host}/{found['path']}@{commit}{inside}"
    elif path.is_relative_to(Path.cwd()):
        return f"./{path.relative_to(Path.cwd()).as_posix()}"
    return UNKNOWN_SOURCE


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
