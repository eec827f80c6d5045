"""`bench/suite.toml`: the cases, their baselines, and where their runs are kept."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from starfold.base.config import Config
from starfold.base.errors import InputError, nearest
from starfold.bench.nested import flatten
from starfold.record.store import RECORD, writing_to
from starfold.tables.options import TableOptions

SUITE_FILE = Path("bench/suite.toml")
STUDIES = "studies"  # the one folder under bench/results that is not a case

_FOLDER_NAME = re.compile(r"[A-Za-z0-9]([\w.-]{0,98}\w)?", re.ASCII)
_Margin = Annotated[float, msgspec.Meta(ge=0)]


class Tolerances(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How far a rerun may stray from its baseline. The default is not at all."""

    labels: _Margin = 0.0  # 1 - ARI
    flags: list[str] = []  # those that may come and go
    bands: list[str] = []  # metrics that may cross a band, within their tolerance
    metrics: dict[str, _Margin] = {}  # absolute


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str
    table: str  # a registry name, or a path from the folder that holds bench/
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    options: dict[str, Any] = {}  # fields of TableOptions, as stated
    config: dict[str, Any] = {}  # fields of Config, as stated
    tolerances: Tolerances = Tolerances()
    baseline: str | None = None  # the name of one of its runs

    def table_options(self) -> TableOptions:
        # Building them turns a lone name or a number into what the field holds; then check types.
        return msgspec.convert(vars(TableOptions(**self.options)), TableOptions)

    def configuration(self) -> Config:
        return Config.from_mapping(self.config)


class _Sections(msgspec.Struct, forbid_unknown_fields=True):
    cases: dict[str, dict[str, Any]] = {}
    suites: dict[str, list[str]] = {}


@dataclass(frozen=True)
class Suite:
    path: Path
    cases: dict[str, Case]
    suites: dict[str, list[str]]  # named lists of cases

    @property
    def results(self) -> Path:
        return self.path.parent / "results"

    def runs(self, case: Case) -> list[Path]:
        """The folders of a case's recorded runs, oldest first."""
        return sorted(path.parent for path in (self.results / case.name).glob(f"[!.]*/{RECORD}"))

    def baseline(self, case: Case) -> Path | None:
        """The folder that the case names as its baseline, which may be missing."""
        return None if case.baseline is None else self.results / case.name / case.baseline

    def select(self, names: Sequence[str]) -> list[Case]:
        """The cases that these names of cases and suites stand for; all of them if none."""
        for name in names:
            _require_known(name, [*self.cases, *self.suites], f"{self.path} has no case or suite")
        chosen = [case for name in names or self.cases for case in self.suites.get(name, [name])]
        return [self.cases[name] for name in dict.fromkeys(chosen)]

    def set_baseline(self, case: Case, run: str) -> None:
        """Add or change one line, and keep the rest of the file as its author wrote it."""
        document: Any = _parse(self.path)
        section = document["cases"][case.name]
        if "baseline" in section or not isinstance(section, Table) or section.is_super_table():
            section["baseline"] = run
        else:  # tomlkit would put it last, below any comment that heads the next section
            trivia = section["table"].trivia
            newline = trivia.trail or "\n"
            trivia.trail = f'{newline}{trivia.indent}baseline = "{run}"{newline}'
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.new")
        with writing_to(self.path):
            draft.write_bytes(tomlkit.dumps(document).encode())
            draft.replace(target)


def read_suite(root: Path = Path()) -> Suite:
    """The suite of the repository at `root`."""
    path = root / SUITE_FILE
    document = _parse(path).unwrap()
    try:
        sections = msgspec.convert(document, _Sections)
        suite = Suite(path, _cases(sections.cases), sections.suites)
        _check_suites(suite)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from error
    return suite


def _parse(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
    except FileNotFoundError as error:
        raise InputError(
            f"there is no {path}; change to the folder that holds bench/, or write one "
            'with a line [cases.NAME] and below it table = "FILE"'
        ) from error
    except (OSError, UnicodeError, TOMLKitError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 TOML: {error}") from error


def _cases(sections: dict[str, dict[str, Any]]) -> dict[str, Case]:
    if not sections:
        raise InputError('there is no case; add a line [cases.NAME] and below it table = "FILE"')
    cases = {name: _case(name, stated) for name, stated in sections.items()}
    taken = {STUDIES}
    for name in cases:
        if name.lower() in taken:  # some file systems ignore letter case
            raise InputError(f"the folder of case {name!r} is taken; rename the case")
        taken.add(name.lower())
    return cases


def _case(name: str, stated: dict[str, Any]) -> Case:
    keys = [key for key in Case.__struct_fields__ if key != "name"]
    for key in stated:
        _require_known(key, keys, f"case {name!r} can have no key")
    match stated:
        case {"tolerances": {"metrics": dict(metrics)}}:  # TOML nests an unquoted search.score
            stated["tolerances"]["metrics"] = flatten(metrics)
    try:
        case = msgspec.convert({**stated, "name": name}, Case)
        for key in case.options:
            _require_known(
                key, [each.name for each in fields(TableOptions)], "there is no table option"
            )
        case.table_options()
        case.configuration()
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"case {name!r}: {error}") from error
    for folder in (name, case.baseline):
        if folder is not None and not _FOLDER_NAME.fullmatch(folder):
            raise InputError(
                f"{folder!r} cannot name a folder; use up to 100 letters, digits, '_', '-' and "
                "'.', beginning and ending with a letter or digit"
            )
    return case


def _check_suites(suite: Suite) -> None:
    for name, members in suite.suites.items():
        if name in suite.cases:
            raise InputError(f"{name!r} names both a case and a suite; rename one")
        if not members:
            raise InputError(f"suite {name!r} is empty; list its cases, or remove it")
        for member in members:
            _require_known(member, suite.cases, f"suite {name!r}: there is no case")


def _require_known(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        raise InputError(f"{complaint} {name!r}; the nearest are {nearest(name, known)}")
