"""The errors that are told to users in one line."""

import difflib
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message is one line that gives the cause and the remedy."""


class ReportError(RuntimeError):
    """A run was saved, but its report could not be drawn."""


def nearest(name: str, known: Iterable[str]) -> str:
    """For a message about a misspelt name."""
    by_folded = {other.casefold(): other for other in known if other}
    close = difflib.get_close_matches(name.casefold(), by_folded, cutoff=0)
    return listed(by_folded[folded] for folded in close)


def listed(names: Iterable[str], most: int = 8) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise missing_extra(error.name or module, extra, purpose) from error


def missing_extra(module: str, extra: str, purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs {module}, which is not installed; "
        f'run pip install ".[{extra}]" in the starfold checkout'
    )
