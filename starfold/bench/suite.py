"""`bench/suite.toml`: the cases and benchmarks, their baselines, and where their runs are kept."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from starfold.base.config import Config
from starfold.base.errors import InputError, nearest
from starfold.bench.entries import BUILT_IN, KINDS, Benchmark, CellTolerances, Margin, MethodEntry
from starfold.bench.nested import flatten
from starfold.record.benchmark import BENCHMARK
from starfold.record.store import RECORD, writing_to
from starfold.rivals import RIVALS
from starfold.tables import registry
from starfold.tables.options import TableOptions

SUITE_FILE = Path("bench/suite.toml")
STUDIES = "studies"  # the one folder under bench/results that is not a case

_FOLDER_NAME = re.compile(r"[A-Za-z0-9]([\w.-]{0,98}\w)?", re.ASCII)
_Entry = TypeVar("_Entry", bound=msgspec.Struct)


class Tolerances(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How far a rerun may stray from its baseline. The default is not at all."""

    labels: Margin = 0.0  # 1 - ARI
    flags: list[str] = []  # those that may come and go
    bands: list[str] = []  # metrics that may cross a band, within their tolerance
    metrics: dict[str, Margin] = {}  # absolute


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
    methods: dict[str, dict[str, Any]] = {}
    benchmarks: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class Suite:
    path: Path
    cases: dict[str, Case]
    suites: dict[str, list[str]]  # named lists of cases
    methods: dict[str, MethodEntry]
    benchmarks: dict[str, Benchmark]

    @property
    def root(self) -> Path:
        return self.path.parent.parent

    @property
    def results(self) -> Path:
        return self.path.parent / "results"

    def runs(self, case: Case | Benchmark) -> list[Path]:
        """The folders of its recorded runs, oldest first."""
        record = RECORD if isinstance(case, Case) else BENCHMARK
        return sorted(path.parent for path in (self.results / case.name).glob(f"[!.]*/{record}"))

    def baseline(self, case: Case | Benchmark) -> Path | None:
        """The folder that it names as its baseline, which may be missing."""
        return None if case.baseline is None else self.results / case.name / case.baseline

    def current(self, case: Case | Benchmark) -> Path | None:
        """Its baseline if that is there, and otherwise its latest run."""
        runs, baseline = self.runs(case), self.baseline(case)
        return baseline if baseline in runs else max(runs, default=None)

    def select(self, names: Sequence[str]) -> list[Case | Benchmark]:
        """What these names of cases, suites and benchmarks stand for; the usual ones if none."""
        known: dict[str, Case | Benchmark] = {**self.cases, **self.benchmarks}
        kinds = "case, suite or benchmark" if self.benchmarks else "case or suite"
        for name in names:
            require_known(name, [*known, *self.suites], f"{self.path} has no {kinds}")
        usual = [*self.cases, *(k for k, each in self.benchmarks.items() if not each.on_request)]
        chosen = [case for name in names or usual for case in self.suites.get(name, [name])]
        return [known[name] for name in dict.fromkeys(chosen)]

    def methods_named(self, names: Collection[str]) -> list[str]:
        """The name of an entry with a grid stands for all its settings."""
        return [name for name, each in self.methods.items() if {name, each.family} & {*names}]

    def tables_of(self, benchmark: Benchmark) -> list[tuple[Case, str]]:
        """Each table as a case, with the suite through which it came. The file's own names win."""
        suites = registry.suites()
        found: dict[str, tuple[Case, str]] = {}
        for name in benchmark.tables:
            known = [*self.cases, *self.suites, *registry.entries(), *suites]
            require_known(name, known, "there is no case, suite or registry table")
            if name in self.cases or name in self.suites:
                cases = [self.cases[each] for each in self.suites.get(name, [name])]
            else:
                cases = [Case(name=each, table=each) for each in suites.get(name, [name])]
            for case in cases:
                first, _ = found.setdefault(case.name, (case, "" if case.name == name else name))
                if (first.table, first.options) != (case.table, case.options):
                    raise InputError(f"{case.name!r} names a case and another table; rename it")
        return list(found.values())

    def set_baseline(self, case: Case | Benchmark, run: str) -> None:
        """Add or change one line, and keep the rest of the file as its author wrote it."""
        document: Any = _parse(self.path)
        kind, first = ("cases", "table") if isinstance(case, Case) else ("benchmarks", "tables")
        section = document[kind][case.name]
        if "baseline" in section or not isinstance(section, Table) or section.is_super_table():
            section["baseline"] = run
        else:  # tomlkit would put it last, below any comment that heads the next section
            trivia = section[first].trivia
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
        stated_methods: dict[str, dict[str, Any]] = {name: {} for name in (BUILT_IN.name, *RIVALS)}
        stated_methods |= sections.methods
        families = {name: _methods(name, stated) for name, stated in stated_methods.items()}
        suite = Suite(
            path,
            {name: _case(name, stated) for name, stated in sections.cases.items()},
            sections.suites,
            {method.name: method for family in families.values() for method in family},
            {name: _benchmark(name, each, families) for name, each in sections.benchmarks.items()},
        )
        _check_names(suite)
        _check_benchmarks(suite)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from error
    return suite


def _parse(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
    except FileNotFoundError as error:
        raise InputError(
            f"there is no {path}; change to the folder that holds bench/, or write one "
            'with starfold init, or with a line [cases.NAME] and below it table = "FILE"'
        ) from error
    except (OSError, UnicodeError, TOMLKitError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 TOML: {error}") from error


def _entry(kind: type[_Entry], name: str, stated: dict[str, Any]) -> _Entry:
    for key in stated:
        require_known(key, set(kind.__struct_fields__) - {"name", "sweep"}, "it can have no key")
    entry = msgspec.convert({**stated, "name": name}, kind)
    for folder in (name, stated.get("baseline")):
        if folder is not None and not _FOLDER_NAME.fullmatch(folder):
            raise InputError(
                f"{folder!r} cannot name a folder; use up to 100 letters, digits, '_', '-' and "
                "'.', beginning and ending with a letter or digit"
            )
    return entry


@contextmanager
def _within(kind: str, name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{kind} {name!r}: {error}") from error


def _case(name: str, stated: dict[str, Any]) -> Case:
    match stated:
        case {"tolerances": {"metrics": dict(metrics)}}:  # TOML nests an unquoted search.score
            stated["tolerances"]["metrics"] = flatten(metrics)
    with _within("case", name):
        case = _entry(Case, name, stated)
        options = [each.name for each in fields(TableOptions)]
        for key in case.options:
            require_known(key, options, "there is no table option")
        case.table_options()
        case.configuration()
    return case


def _methods(name: str, stated: dict[str, Any]) -> list[MethodEntry]:
    with _within("method", name):
        match stated:
            case {"tolerances": dict(margins)}:
                for key in margins:
                    require_known(key, CellTolerances.__struct_fields__, "there is no tolerance")
        if not stated.keys() & KINDS:  # a rival's entry may add a grid or parameters
            stated = RIVALS.get(name, {}) | stated
        method = _entry(MethodEntry, name, stated)
        if name == BUILT_IN.name:  # its entry may add a title or a time limit
            method = msgspec.structs.replace(method, config=method.config or {})
        methods = method.expanded()
        for each in methods:
            each.verify()
    return methods


def _benchmark(
    name: str, stated: dict[str, Any], families: dict[str, list[MethodEntry]]
) -> Benchmark:
    with _within("benchmark", name):
        benchmark = _entry(Benchmark, name, stated)
        for key in ("methods", "seeds"):
            if len(set(getattr(benchmark, key))) < len(getattr(benchmark, key)):
                raise InputError(f"its {key} hold a repeat; list each once")
        for method in benchmark.methods:
            require_known(method, families, "there is no method")
    methods = [each.name for family in benchmark.methods for each in families[family]]
    return msgspec.structs.replace(benchmark, methods=methods)


def _check_names(suite: Suite) -> None:
    if not suite.cases and not suite.benchmarks:
        raise InputError('there is no case; add a line [cases.NAME] and below it table = "FILE"')
    taken = {STUDIES}
    for name in [*suite.cases, *suite.benchmarks]:
        if name.lower() in taken:  # some file systems ignore letter case
            kind = "benchmark" if name in suite.benchmarks else "case"
            raise InputError(f"the folder of {kind} {name!r} is taken; rename the {kind}")
        taken.add(name.lower())
    for name, members in suite.suites.items():
        if name in suite.cases or name in suite.benchmarks:
            kind = "case" if name in suite.cases else "benchmark"
            raise InputError(f"{name!r} names both a {kind} and a suite; rename one")
        if not members:
            raise InputError(f"suite {name!r} is empty; list its cases, or remove it")
        for member in members:
            require_known(member, suite.cases, f"suite {name!r}: there is no case")


def _check_benchmarks(suite: Suite) -> None:
    for name, benchmark in suite.benchmarks.items():
        with _within("benchmark", name):
            suite.tables_of(benchmark)


def require_known(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        raise InputError(f"{complaint} {name!r}; the nearest are {nearest(name, known)}")
