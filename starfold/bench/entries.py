"""The entries of a suite that state methods, benchmarks and tolerances."""

import math
import re
from collections.abc import Collection
from itertools import product
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from starfold.base.config import Config
from starfold.base.errors import InputError, nearest
from starfold.record.benchmark import Sweep
from starfold.record.public import public_method

Margin = Annotated[float, msgspec.Meta(ge=0)]
_Limit = Annotated[float, msgspec.Meta(gt=0)]
STARFOLD = "starfold"  # the built-in method
KINDS = ("estimator", "function", "command", "config")
_IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_PLAIN_WORD = re.compile(r"[\w.+-]{1,24}", re.ASCII)
_MOST_SETTINGS = 200
_CELL_TOLERANCES = ("labels", "recovery", "ari", "ami", "groups")


class Tolerances(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How far a case may stray from its baseline. The default is not at all."""

    labels: Margin = 0.0  # 1 - ARI
    flags: list[str] = []  # those that may come and go
    bands: list[str] = []  # metrics that may cross a band, within their tolerance
    metrics: dict[str, Margin] = {}  # absolute


class MethodEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str
    estimator: str | None = None  # module:Class
    function: str | None = None  # module:function
    command: list[str] | None = None
    config: dict[str, Any] | None = None  # starfold itself
    params: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], msgspec.Meta(min_length=1)]] = {}
    told_k: str | None = None  # the parameter that gets the number of known classes
    scaling: Literal["standard", "by_table", "none"] | None = None
    evidence: bool = False
    time_limit: _Limit | None = None
    tolerances: dict[str, Margin] = {}  # if it states any, only those are compared
    title: str = ""
    about: str = ""
    sweep: Sweep | None = None  # set by `expanded`, and never stated

    @property
    def family(self) -> str:
        """The name of the entry as its author wrote it."""
        return self.sweep.name if self.sweep else self.name

    @property
    def is_told_k(self) -> bool:
        return self.told_k is not None or any("{k}" in word for word in self.command or [])

    @property
    def input_scaling(self) -> str:
        """starfold scales a table itself, by what it finds in the original values."""
        return self.scaling or ("standard" if self.config is None else "none")

    def statement(self) -> dict[str, Any]:
        """What can change a result, in public form. A default of starfold's is not stated."""
        stated = {key: getattr(self, key) for key in (*KINDS, "params", "told_k", "evidence")}
        stated = {key: value for key, value in stated.items() if value}
        if self.config is not None:
            given, defaults = Config.from_mapping(self.config), Config()
            stated["config"] = {
                key: value
                for key, value in self.config.items()
                if getattr(given, key) != getattr(defaults, key)
            }
        stated["scaling"] = self.input_scaling
        return public_method(msgspec.json.decode(msgspec.json.encode(stated)))

    def expanded(self) -> list["MethodEntry"]:
        """One method for each combination in its grid."""
        if not self.grid:
            return [self]
        if (count := math.prod(map(len, self.grid.values()))) > _MOST_SETTINGS:
            raise InputError(f"its grid has {count:,} combinations; the most is {_MOST_SETTINGS}")
        for key, values in self.grid.items():
            if not key.isidentifier() or key in (self.config or self.params):
                raise InputError(f"{key!r} in its grid must name a parameter that is not yet set")
            if self.command and not any(f"{{{key}}}" in word for word in self.command):
                raise InputError(f'the command needs "{{{key}}}", since that is in its grid')
            if len(set(map(str, values))) < len(values):
                raise InputError(f"the values of {key} hold a repeat; list each once")
        combinations = product(*self.grid.values())
        return [self._at(dict(zip(self.grid, each, strict=True))) for each in combinations]

    def _at(self, values: dict[str, Any]) -> "MethodEntry":
        setting = {key: _published(value, self.grid[key]) for key, value in values.items()}
        pairs = [f"{key}={value}" for key, value in setting.items()]
        sweep = Sweep(name=self.name, title=self.title or self.name, setting=setting)
        name, title = f"{self.name}@{','.join(pairs)}", f"{sweep.title} ({', '.join(pairs)})"
        method = replace(self, name=name, title=title, sweep=sweep, grid={})
        if self.config is not None:
            return replace(method, config=self.config | values)
        if self.command is not None:
            return replace(method, command=filled(self.command, values))
        return replace(method, params=self.params | values)

    def verify(self) -> None:
        for key in self.tolerances:
            require_known(key, _CELL_TOLERANCES, "there is no tolerance")
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise InputError("give exactly one of estimator, function, command and config")
        if (path := self.estimator or self.function) is not None:
            if not _IMPORT_PATH.fullmatch(path):
                raise InputError(f'write {path!r} as "module:name", like "sklearn.cluster:KMeans"')
            if self.told_k in self.params:
                raise InputError(f"{self.told_k} is in both params and told_k; take it out of one")
        elif self.params or self.told_k:
            raise InputError(
                "params and told_k are for an estimator or a function; "
                'a command is told the number of classes through "{k}"'
            )
        elif self.config is not None:
            Config.from_mapping(self.config)
        elif not any("{labels}" in word for word in self.command or []):
            raise InputError('the command needs "{labels}", the file that it must write')


def require_known(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        raise InputError(f"{complaint} {name!r}; the nearest are {nearest(name, known)}")


def filled(command: list[str], values: dict[str, Any]) -> list[str]:
    """Other braces stay, since a command may hold a script."""
    blank = re.compile(r"\{(\w+)\}")
    return [blank.sub(lambda found: str(values.get(found[1], found[0])), word) for word in command]


def _published(value: Any, among: list[Any]) -> bool | int | float | str:
    """Anything but a number or a short word may hold a path, so it goes by its position."""
    if isinstance(value, int | float) and math.isfinite(value):
        return value
    return str(value) if _PLAIN_WORD.fullmatch(str(value)) else f"#{among.index(value) + 1}"


class Benchmark(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str
    tables: Annotated[list[str], msgspec.Meta(min_length=1)]
    methods: Annotated[list[str], msgspec.Meta(min_length=1)]
    seeds: Annotated[
        list[Annotated[int, msgspec.Meta(ge=0, lt=2**32)]], msgspec.Meta(min_length=1)
    ] = msgspec.field(default_factory=lambda: [0])
    time_limit: _Limit = 600.0  # seconds for a cell, unless its method states another
    on_request: bool = False  # so that a long one is not run unless it is named
    title: str = ""
    about: str = ""
    baseline: str | None = None


def flatten(value: object, path: str = "") -> dict[str, object]:
    """The leaves of nested mappings and lists, under names such as `groups[0].size`."""
    if isinstance(value, dict):
        children = {f"{path}.{key}" if path else key: child for key, child in value.items()}
    elif isinstance(value, list | tuple):
        children = {f"{path}[{place}]": child for place, child in enumerate(value)}
    else:
        return {path: value}
    return {k: leaf for name, child in children.items() for k, leaf in flatten(child, name).items()}
