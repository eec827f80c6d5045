"""Find groups in a table, and say how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from starfold.api.estimator import Starfold as Starfold
    from starfold.api.functions import audit as audit
    from starfold.api.functions import recover as recover
    from starfold.api.functions import validate as validate
    from starfold.api.replication import Replication as Replication
    from starfold.api.replication import replicate as replicate
    from starfold.api.result import Result as Result
    from starfold.api.result import load as load
    from starfold.api.standalone import co_association as co_association
    from starfold.api.standalone import structureless_copy as structureless_copy
    from starfold.base.config import Config as Config
    from starfold.base.errors import InputError as InputError
    from starfold.indices.evaluate import evaluate as evaluate
    from starfold.tables.dataset import load_dataset as load_dataset

# Names load on first use, so that a command pays only for the libraries that it needs.
_MODULE_OF = {
    "Config": "starfold.base.config",
    "InputError": "starfold.base.errors",
    "recover": "starfold.api.functions",
    "audit": "starfold.api.functions",
    "validate": "starfold.api.functions",
    "replicate": "starfold.api.replication",
    "Replication": "starfold.api.replication",
    "Result": "starfold.api.result",
    "load": "starfold.api.result",
    "Starfold": "starfold.api.estimator",
    "structureless_copy": "starfold.api.standalone",
    "co_association": "starfold.api.standalone",
    "evaluate": "starfold.indices.evaluate",
    "load_dataset": "starfold.tables.dataset",
}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'starfold' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
