"""Writing the site into a folder that may hold other people's files."""

from collections.abc import Mapping
from pathlib import Path

from starfold.base.errors import InputError
from starfold.record.store import writing_to

MANIFEST = ".starfold-pages"


def write_site(pages: Mapping[str, str], folder: Path) -> None:
    """Only pages that an earlier build listed are ever replaced or removed."""
    manifest = folder / MANIFEST
    with writing_to(folder):
        ours = set(manifest.read_text("utf-8", "replace").split()) if manifest.exists() else set()
        for name in pages:
            if name not in ours and (folder / name).exists():
                raise InputError(
                    f"{folder / name} was not made by starfold report, and would be overwritten; "
                    "move it, or choose another folder with --out"
                )
        # Pages are listed before they are written, so a broken build can be run again.
        _write(manifest, "\n".join(sorted(ours | pages.keys())))
        for name, page in pages.items():
            _write(folder / name, page)
        stale = ours - pages.keys()
        for path in [*folder.glob("*.html"), *folder.glob("*/*.html"), *folder.glob("*/*.csv")]:
            if path.relative_to(folder).as_posix() in stale:
                path.unlink()
        _write(manifest, "\n".join(sorted(pages)))


def _write(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() + b"\n")
