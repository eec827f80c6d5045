"""The error that users can mend."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message is one line that gives the cause and the remedy."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs {error.name}, which is not installed; "
            f'run pip install ".[{extra}]" in the starfold checkout'
        ) from error
