"""Find groups in a table, and say how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from starfold.api import recover as recover
    from starfold.api import validate as validate
    from starfold.config import Config as Config
    from starfold.errors import InputError as InputError
    from starfold.estimator import Starfold as Starfold
    from starfold.indices.evaluate import evaluate as evaluate
    from starfold.parts import co_association as co_association
    from starfold.parts import structureless_copy as structureless_copy
    from starfold.result import Result as Result
    from starfold.result import load as load

# Names load on first use, so that a command pays only for the libraries that it needs.
_MODULE_OF = {
    "Config": "starfold.config",
    "InputError": "starfold.errors",
    "recover": "starfold.api",
    "validate": "starfold.api",
    "Result": "starfold.result",
    "load": "starfold.result",
    "Starfold": "starfold.estimator",
    "structureless_copy": "starfold.parts",
    "co_association": "starfold.parts",
    "evaluate": "starfold.indices.evaluate",
}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'starfold' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
