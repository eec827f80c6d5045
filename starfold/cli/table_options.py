"""The options that say how to read a table, and the account of how it was read."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starfold.tables.options import TableOptions

if TYPE_CHECKING:
    from starfold.base.config import Config
    from starfold.points.scaling import Scaler
    from starfold.tables.table import Table

_ROLES = ("feature", "category", "error", "id", "known class", "audited", "covariate", "ignored")
_MOST_NAMES = 12
_MOST_LINES = 8  # for each role


# For each field of `TableOptions` that is a flag: its type, its metavar and its help.
_FLAGS: dict[str, tuple[Any, str, str]] = {
    "columns": (list[str], "A,B", "The features. Default: every measurement."),
    "exclude": (list[str], "A,B", "Columns to leave out."),
    "categories": (bool, "", "Let every column of few texts shape the groups."),
    "id": (str, "COLUMN", "The column that names each row."),
    "truth": (str, "COLUMN", "Known classes, to compare with the groups."),
    "against": (list[str], "A,B", "Columns that the groups should not follow, such as a batch."),
    "missing": (list[str], "CODES", "Codes for a missing value: -9999, or teff=0 for one column."),
    "drop_blanks": (bool, "", "Leave out every row that has a blank feature."),
    "where": (str, "CUT", 'The rows to keep, such as "snr > 50 and flag == 0".'),
    "header": (bool, "", "Whether the first row holds names. Default: find out."),
    "sheet": (str, "NAME", "The sheet of a workbook."),
    "hdu": (str, "NAME", "The table of a FITS file or VOTable, by name or number."),
    "obsm": (str, "KEY", "The matrix of AnnData, or X as it is. Default: X_pca."),
    "layer": (str, "NAME", "The genes of AnnData to use: X, raw or a layer."),
}


def flags(*names: str) -> list[Parameter]:
    """These of the table's options, or else all, for `also_taking`."""
    found = []
    for name in names or _FLAGS:
        kind, metavar, text = _FLAGS[name]
        flag = "--header/--no-header" if name == "header" else f"--{name.replace('_', '-')}"
        option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Table")
        hint = Annotated[kind | None, option]  # type: ignore[valid-type]
        found.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint))
    return found


def also_taking(shared: Iterable[Parameter]) -> Callable[[Any], Any]:
    """Shows typer these parameters in the place of a command's `**given`, which gets them."""

    def extend(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        every = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
        command.__signature__ = Signature(every)
        command.__annotations__ = {each.name: each.annotation for each in every}
        return command

    return extend


def table_options(**given: Any) -> TableOptions:
    """From those of a command's parameters that are fields of `TableOptions`, and were given.

    A list option may be repeated or hold commas; a name with a comma goes in double quotes.
    """
    for name in ("columns", "exclude", "against", "missing"):
        rows = csv.reader(given.get(name) or [], skipinitialspace=True)
        given[name] = [item.strip() for row in rows for item in row if item.strip()]
    fields = TableOptions.__dataclass_fields__
    return TableOptions(**{k: v for k, v in given.items() if k in fields and v is not None})


def describe_table(
    table: "Table", config: "Config | None" = None, scaler: "Scaler | None" = None
) -> str:
    """Each column's role and treatment, and the rows left out. Plain text, never markup."""
    from starfold.base.config import Config
    from starfold.report.text import counted
    from starfold.report.treatments import treated
    from starfold.run.budget import resolved
    from starfold.run.values import fit_scaler, fitted_rows, treatments

    config = resolved(config or Config(), table)
    summary = table.summary
    rows, used = len(table.row_of), int((table.row_of >= 0).sum())
    lines = [f"{summary.name}: {used:,} of {rows:,} rows, {len(table.features):,} features"]
    for role in _ROLES:
        by_reason = defaultdict(list)
        for column in summary.columns:
            if column.role == role:
                by_reason[column.reason].append(column.name)
        parts = [f"{_some(names)} ({reason})" for reason, names in by_reason.items()]
        if rest := [name for names in list(by_reason.values())[_MOST_LINES:] for name in names]:
            parts[_MOST_LINES:] = [f"also {_some(rest)}"]
        lines += [f"  {role:<12} {part}" for part in parts]
    lines += [
        f"  {'left out':<12} {counted(n, 'row')}: {why}" for why, n in summary.left_out.items()
    ]
    losses = sorted((c for c in summary.columns if c.rows_lost), key=lambda c: -c.rows_lost)
    done = treatments(table, scaler or fit_scaler(table, config))
    if losses and not any(each.kind == "blanks" for each in done):
        lines.append(f"  {'blanks':<12} {_some([f'{c.name} {c.rows_lost:,}' for c in losses])}")
    for wording, found in treated(done):
        names = [f"{c.column} {wording.detail.format_map(vars(c))}".rstrip() for c in found]
        lines.append(f"  {found[0].kind:<12} {_some(names)}: {wording.action}")
    if repeats := used - len(table.values):
        how = "labelled like the same row elsewhere"
        if len(fitted_rows(table, config)) > len(table.values):
            how = "counted, as the columns have few values"
        lines.append(f"  {'repeats':<12} {counted(repeats, 'row')}: {how}")
    if table.scaling == "none":
        lines.append(f"  {'by default':<12} no column scaling, {table.metric} distance")
    # A name from a file must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _some(names: list[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    shown = _MOST_NAMES // 2
    return f"{', '.join(names[:shown])} and {len(names) - shown:,} more"
