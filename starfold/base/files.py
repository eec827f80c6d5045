"""Files that ship with starfold, and writing that loses nothing when it fails."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4


def shipped(folder: str) -> Path:
    """`templates` or `datasets`: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / f"_{folder}"
    return inside if inside.is_dir() else package.parent / folder


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """Write all in full beside their places, and only then move them there, in order."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.exists() and not path.is_file():  # a pipe or a device
                path.write_bytes(content)
                continue
            path = path.resolve()  # a link stays a link
            staged[path] = path.with_name(f".{uuid4().hex}.pending")
            with staged[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, staged[path])
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, pending in staged.items():
            pending.replace(path)
    finally:
        for pending in staged.values():
            pending.unlink(missing_ok=True)
