"""`replicate`, and what users hold after it."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from threadpoolctl import threadpool_limits

from starfold.api.result import Result, as_frame, load
from starfold.base.arrays import Array, Ints
from starfold.base.errors import InputError, listed
from starfold.base.files import replace_files
from starfold.base.workers import Dispatcher
from starfold.record.replication import BorderAgain, GroupAgain, ReplicationRecord
from starfold.record.store import LABELS, REPORT, writing_to
from starfold.replication.pipeline import replicate_run
from starfold.replication.sides import Question
from starfold.report import replication as report
from starfold.tables.options import TableOptions
from starfold.tables.second import read_second

if TYPE_CHECKING:
    from pandas import DataFrame

_OPTIONS = ("id", "exclude", "missing", "where", "header", "sheet", "hdu")


@dataclass(frozen=True, eq=False, repr=False)
class Replication:
    """A run's groups in a second sample. Per-row arrays follow the new table's rows."""

    result: Result
    record: ReplicationRecord
    arrays: dict[str, Array]

    @property
    def labels(self) -> Ints:
        """The run's group for each new row, as `predict` gives it."""
        return self.arrays["labels"]

    @property
    def new_labels(self) -> Ints:
        """Groups that only the new sample has, largest first, with -1 elsewhere."""
        return self.arrays["new_labels"]

    @property
    def groups(self) -> "DataFrame":
        """One row for each of the run's groups, indexed by its label."""
        return _records(self.record.groups, GroupAgain).astype({"p": float}).set_index("group")

    @property
    def borders(self) -> "DataFrame":
        """Each of the run's borders, on its own rows and on the new ones."""
        frame = _records(self.record.borders, BorderAgain)
        return frame.drop(columns="valley").astype({"separation": float})

    @property
    def new_groups(self) -> "DataFrame":
        """One row for each new group, indexed by its label."""
        groups = self.record.new_groups
        described = report.new_descriptions(self.result.record, self.record)
        columns = {
            "group": [group.label for group in groups],
            "size": [group.size for group in groups],
            "p": [group.p for group in groups],
            "nearest": self.record.nearest,
            "description": [*map(report.said, described)],
            "words": [[each.word for each in group.words] for group in groups],
            "typical_ids": [group.typical_ids for group in groups],
        }
        return as_frame(columns).set_index("group")

    @property
    def shifts(self) -> "DataFrame":
        """The change of each column or gene within each group, with p adjusted for all of them."""
        return as_frame({name: self.arrays[f"shifts.{name}"] for name in report.SHIFT_COLUMNS})

    def save(self, folder: str | Path) -> None:
        """Write the record, the labels, the shifts and the page. Nothing is overwritten."""
        folder, run = Path(folder).expanduser(), self.result.record
        contents = {
            folder / LABELS: report.labels_csv(run, self.arrays).encode(),
            folder / "shifts.csv": report.shifts_csv(run, self.arrays).encode(),
            folder / REPORT: report.render_page(run, self.record, self.arrays).encode(),
            folder / "replication.json": msgspec.json.format(
                msgspec.json.encode(self.record), indent=1
            ),
        }
        with writing_to(folder):
            for path, content in contents.items():
                if path.exists() and path.read_bytes() != content:
                    raise InputError(
                        f"{folder} already holds another {path.name}; choose another folder, or "
                        "remove that one"
                    )
            folder.mkdir(parents=True, exist_ok=True)
            replace_files(contents)

    def __repr__(self) -> str:
        return report.summary(self.result.record, self.record)


def replicate(
    result: Result | str | Path,
    X_new: Any,
    *,
    by: Any = None,
    unit: Any = None,
    reference: Any = None,
    n_jobs: int | None = -1,
    **table_options: Any,
) -> Replication:
    """Do a run's groups turn up again in a second sample, what has changed, and what is new?

    `result` is from `recover`, `validate`, `audit` or `load`, or is a run folder. `X_new` is any
    input that a run takes, with the run's features.

    Shares and shifts compare the new rows with the run's own, or else the two values of `by`
    within the new table, of which `reference` comes first. With `unit`, such as the patient, the
    units are the observations. Each of the two is a column's name, or one value for each row.
    """
    result = load(result) if isinstance(result, str | Path) else result
    if not isinstance(result, Result):
        raise InputError("the first argument must be a starfold.Result, or the folder of a run")
    if unknown := table_options.keys() - set(_OPTIONS):
        raise InputError(
            f"there is no argument {min(unknown)!r}; the run fixes the features, and the table's "
            f"options here are {listed(_OPTIONS)}"
        )
    if reference is not None and by is None:
        raise InputError("--reference names a value of --by; give that too")
    run, _ = result.run, result.model  # a slim record has none
    if "model.row_of" not in run.arrays:
        raise InputError("an earlier release stored too little of this run; run its table again")
    design = {key: value for key, value in (("by", by), ("unit", unit)) if value is not None}
    names = {
        k: v if isinstance(v, str) else str(getattr(v, "name", "") or k) for k, v in design.items()
    }
    table = read_second(X_new, run.record.table, run.arrays, TableOptions(**table_options), design)
    result.check_same_axes(table.source, table.values)
    question = Question(**names, reference=None if reference is None else str(reference))
    with Dispatcher(n_jobs) as dispatcher, threadpool_limits(1):
        return Replication(result, *replicate_run(run, table, question, dispatcher))


def _records(rows: list[Any], kind: type) -> "DataFrame":
    return as_frame([*map(asdict, rows)], [field.name for field in fields(kind)])
