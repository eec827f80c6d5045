"""Which code a method ran, so that a record can say what has changed since."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from starfold.bench.entries import MethodEntry

OWN_SOURCES = "starfold's sources"
_PACKAGE = Path(__file__).parents[1]


def loaded_code(entry: MethodEntry, root: Path) -> tuple[list[str], dict[str, str]]:
    """This process's top-level modules, and a digest of each file that is the repository's own."""
    modules = dict(sys.modules)
    names = [getattr(module, "__dict__", {}).get("__file__") for module in modules.values()]
    files: dict[str, str] = {}
    for name in [*names, *(entry.command or [])]:
        if isinstance(name, str):
            files |= _own_file(name, root)
    tops = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    return sorted(tops), files


@cache
def _own_file(name: str, root: Path) -> dict[str, str]:
    """Its digest when first seen, since a worker goes on running the version that it loaded."""
    if is_users(path := root / name, root) and (digest := file_digest(path)):
        return {path.relative_to(root).as_posix(): digest}
    return {}


def is_users(path: Path, root: Path) -> bool:
    """The repository may also hold an environment, or starfold itself."""
    installed = "site-packages" in path.parts or path.is_relative_to(_PACKAGE)
    return path.is_relative_to(root) and not installed


def file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError:  # most words of a command name no file
        return None


def is_outdated(versions: Mapping[str, str]) -> bool:
    """Whether any library or file that a method's record names is another one now."""
    now = library_versions(_versions_by_module()) | {OWN_SOURCES: package_digest()}
    return any((now.get(name) or file_digest(Path(name))) != was for name, was in versions.items())


@cache
def package_digest() -> str:
    """Of starfold's own sources, which change more often than its version number."""
    digests = [file_digest(path) for path in sorted(_PACKAGE.rglob("*.py"))]
    return hashlib.sha256(str(digests).encode()).hexdigest()[:12]


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    versions = _versions_by_module()
    return dict(sorted(pair for name in modules for pair in versions.get(name, [])))


@cache
def _versions_by_module() -> dict[str, list[tuple[str, str]]]:
    from importlib.metadata import packages_distributions, version

    return {
        module: [(name, version(name)) for name in names if name]
        for module, names in packages_distributions().items()
    }
