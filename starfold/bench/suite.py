"""`bench/suite.toml`: the cases and benchmarks, their baselines, and where their runs are kept."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import tomlkit
from msgspec.structs import replace
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.base.files import replace_files
from starfold.bench.entries import (
    KINDS,
    STARFOLD,
    Benchmark,
    MethodEntry,
    Tolerances,
    flatten,
    require_known,
)
from starfold.record.benchmark import BENCHMARK, Place
from starfold.record.public import QUOTING_OPTIONS, digest, is_digest
from starfold.record.store import RECORD, writing_to
from starfold.rivals import RIVALS
from starfold.tables import registry
from starfold.tables.options import TableOptions, normalised

SUITE_FILE = Path("bench/suite.toml")
STUDIES = "studies"  # the one folder under bench/results that is not a case

_FOLDER_NAME = re.compile(r"[A-Za-z0-9]([\w.-]{0,98}\w)?", re.ASCII)
_BUILT_IN: dict[str, dict[str, Any]] = {STARFOLD: {"config": {}}, **RIVALS}
_NEVER_STATED = {"name", "suite", "sweep"}
_Entry = TypeVar("_Entry", bound=msgspec.Struct)


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str
    table: str  # a registry name, or a path from the folder that holds bench/
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    options: dict[str, Any] = {}  # fields of TableOptions, as stated
    config: dict[str, Any] = {}  # fields of Config, as stated
    tolerances: Tolerances = Tolerances()
    baseline: str | None = None  # the name of one of its runs
    suite: str = ""  # through which a benchmark names it; never stated

    def table_options(self) -> TableOptions:
        # Building them turns a lone name or a number into what the field holds; then check types.
        return msgspec.convert(vars(TableOptions(**self.options)), TableOptions)

    def configuration(self) -> Config:
        return Config.from_mapping(self.config)

    def public_options(self) -> dict[str, Any]:
        """With a digest in the place of each option that may quote an id or a cell."""
        stated = {
            k: v for k, v in self.options.items() if k in QUOTING_OPTIONS and not is_digest(v)
        }
        values = normalised(stated)
        return self.options | {key: digest(values[key]) for key in stated if values[key]}


@dataclass(frozen=True)
class Plan:
    """A benchmark with its names looked up. A case is a benchmark of one cell."""

    entry: Benchmark
    tables: dict[str, Case]
    methods: dict[str, MethodEntry]
    case: Case | None = None

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def kind(self) -> str:
        return "case" if self.case else "benchmark"

    @property
    def places(self) -> list[Place]:
        """Those of one method come together, so that its workers stay warm."""
        return [Place(t, m, s) for m in self.methods for t in self.tables for s in self.entry.seeds]

    def places_of(self, methods: Collection[str]) -> list[Place]:
        """The name of an entry with a grid stands for all its settings."""
        return [p for p in self.places if {p.method, self.methods[p.method].family} & {*methods}]


def plan_of(case: Case) -> Plan:
    name, method = case.name, MethodEntry(name=STARFOLD, config=case.config)
    entry = Benchmark(
        name=name, tables=[name], methods=[STARFOLD], seeds=[case.seed], baseline=case.baseline
    )
    return Plan(entry, {name: case}, {STARFOLD: method}, case)


class _Sections(msgspec.Struct, forbid_unknown_fields=True):
    cases: dict[str, dict[str, Any]] = {}
    suites: dict[str, list[str]] = {}
    methods: dict[str, dict[str, Any]] = {}
    benchmarks: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class Suite:
    path: Path
    cases: dict[str, Plan]
    suites: dict[str, list[str]]  # named lists of cases
    benchmarks: dict[str, Plan]

    @property
    def results(self) -> Path:
        return self.path.parent / "results"

    def runs(self, plan: Plan) -> list[Path]:
        """The folders of its recorded runs, oldest first."""
        record = RECORD if plan.case else BENCHMARK
        return sorted(path.parent for path in (self.results / plan.name).glob(f"[!.]*/{record}"))

    def baseline(self, plan: Plan) -> Path | None:
        """The folder that it names as its baseline, which may be missing."""
        return self.results / plan.name / plan.entry.baseline if plan.entry.baseline else None

    def current(self, plan: Plan) -> Path | None:
        """Its baseline if that is there, and otherwise its latest run."""
        runs, baseline = self.runs(plan), self.baseline(plan)
        return baseline if baseline in runs else max(runs, default=None)

    def select(self, names: Sequence[str]) -> list[Plan]:
        """What these names of cases, suites and benchmarks stand for; the usual ones if none."""
        known = self.cases | self.benchmarks
        for name in names:
            require_known(
                name, [*known, *self.suites], f"{self.path} has no case, suite or benchmark"
            )
        usual = [name for name, plan in known.items() if not plan.entry.on_request]
        chosen = [case for name in names or usual for case in self.suites.get(name, [name])]
        return [known[name] for name in dict.fromkeys(chosen)]

    def set_baseline(self, plan: Plan, run: str) -> None:
        """Add or change one line, and keep the rest of the file as its author wrote it."""
        document: Any = _parse(self.path)
        section = document[f"{plan.kind}s"][plan.name]
        if "baseline" in section or not isinstance(section, Table) or section.is_super_table():
            section["baseline"] = run
        else:  # tomlkit would put it last, below any comment that heads the next section
            trivia = section["table" if plan.case else "tables"].trivia
            newline = trivia.trail or "\n"
            trivia.trail = f'{newline}{trivia.indent}baseline = "{run}"{newline}'
        with writing_to(self.path):
            replace_files({self.path: tomlkit.dumps(document).encode()})


def read_suite(root: Path = Path()) -> Suite:
    """The suite of the repository at `root`."""
    path = root / SUITE_FILE
    document = _parse(path).unwrap()
    with within(str(path)):
        sections = msgspec.convert(document, _Sections)
        cases = {name: _case(name, stated) for name, stated in sections.cases.items()}
        families = {
            name: _methods(name, sections.methods.get(name, {}))
            for name in _BUILT_IN | sections.methods
        }
        _check_names(sections)
        return Suite(
            path,
            {name: plan_of(case) for name, case in cases.items()},
            sections.suites,
            {name: _benchmark(name, sections, cases, families) for name in sections.benchmarks},
        )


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
        require_known(key, set(kind.__struct_fields__) - _NEVER_STATED, "it can have no key")
    entry = msgspec.convert({**stated, "name": name}, kind)
    for folder in (name, stated.get("baseline")):
        if folder is not None and not _FOLDER_NAME.fullmatch(folder):
            raise InputError(
                f"{folder!r} cannot name a folder; use up to 100 letters, digits, '_', '-' and "
                "'.', beginning and ending with a letter or digit"
            )
    return entry


@contextmanager
def within(place: str) -> Iterator[None]:
    """Name the place in an error."""
    try:
        yield
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{place}: {error}") from error


def _case(name: str, stated: dict[str, Any]) -> Case:
    match stated:
        case {"tolerances": {"metrics": dict(metrics)}}:  # TOML nests an unquoted search.score
            stated["tolerances"]["metrics"] = flatten(metrics)
    with within(f"case {name!r}"):
        case = _entry(Case, name, stated)
        options = [each.name for each in fields(TableOptions)]
        for key in case.options:
            require_known(key, options, "there is no table option")
        case.table_options()
        case.configuration()
    return case


def _methods(name: str, stated: dict[str, Any]) -> list[MethodEntry]:
    with within(f"method {name!r}"):
        if not stated.keys() & KINDS:  # a built-in method's entry may add a grid or a title
            stated = _BUILT_IN.get(name, {}) | stated
        methods = _entry(MethodEntry, name, stated).expanded()
        for each in methods:
            each.verify()
    return methods


def _benchmark(
    name: str, sections: _Sections, cases: dict[str, Case], families: dict[str, list[MethodEntry]]
) -> Plan:
    with within(f"benchmark {name!r}"):
        entry = _entry(Benchmark, name, sections.benchmarks[name])
        for key in ("methods", "seeds"):
            if len(set(getattr(entry, key))) < len(getattr(entry, key)):
                raise InputError(f"its {key} hold a repeat; list each once")
        tables = _tables(entry.tables, cases, sections.suites)
        for method in entry.methods:
            require_known(method, families, "there is no method")
    return Plan(entry, tables, {m.name: m for family in entry.methods for m in families[family]})


def _tables(
    names: list[str], cases: dict[str, Case], own_suites: dict[str, list[str]]
) -> dict[str, Case]:
    """Each table as a case. The file's own names win over the registry's."""
    suites = registry.suites()
    found: dict[str, Case] = {}
    for name in names:
        known = [*cases, *own_suites, *registry.entries(), *suites]
        require_known(name, known, "there is no case, suite or registry table")
        if name in cases or name in own_suites:
            members = [cases[each] for each in own_suites.get(name, [name])]
        else:
            members = [Case(name=each, table=each) for each in suites.get(name, [name])]
        for case in members:
            through = "" if case.name == name else name
            first = found.setdefault(case.name, replace(case, suite=through))
            if (first.table, first.options) != (case.table, case.options):
                raise InputError(f"{case.name!r} names a case and another table; rename it")
    return found


def _check_names(stated: _Sections) -> None:
    if not stated.cases and not stated.benchmarks:
        raise InputError('there is no case; add a line [cases.NAME] and below it table = "FILE"')
    taken = {STUDIES}
    for kind, names in (("case", stated.cases), ("benchmark", stated.benchmarks)):
        for name in names:
            if name.lower() in taken:  # some file systems ignore letter case
                raise InputError(f"the folder of {kind} {name!r} is taken; rename the {kind}")
            if name in stated.suites:
                raise InputError(f"{name!r} names both a {kind} and a suite; rename one")
            taken.add(name.lower())
    for name, members in stated.suites.items():
        if not members:
            raise InputError(f"suite {name!r} is empty; list its cases, or remove it")
        for member in members:
            require_known(member, stated.cases, f"suite {name!r}: there is no case")
