"""`starfold audit`: the evidence for labels that already exist, into a run folder."""

import os
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from starfold.base.errors import InputError, listed
from starfold.cli.evaluate import warn
from starfold.cli.run import execute, run
from starfold.cli.table_options import also_taking, table_options

if TYPE_CHECKING:
    from starfold.tables.table import Table


# The options of `run`, but for the number of groups, which the labels give.
@also_taking(each for each in signature(run).parameters.values() if each.name != "groups")
def audit(
    labels: Annotated[
        str,
        typer.Option(
            metavar="COLUMN|FILE", help="A column, or a partition file that names the rows by id."
        ),
    ],
    input_format: Annotated[
        Literal["pair", "cluster", "long"] | None,
        typer.Option(help="Of a partition file. Default: pair."),
    ] = None,
    **given: Any,
) -> None:
    """Test the borders between the groups that any tool has found."""
    given |= {"labels": labels, "input_format": input_format}
    if os.path.isfile(labels):  # noqa: PTH113 (Path raises on a name too long for a file)
        options = table_options(**given | {"labels": None})
        execute("audit", given, options, lambda table: _labelled(table, labels, input_format))
    else:
        execute("audit", given, table_options(**given))


def _labelled(table: "Table", path: str, file_format: str | None) -> "Table":
    """A row that the file does not name is noise."""
    import numpy as np

    from starfold.base.labels import Labels
    from starfold.indices.formats.partitions import PartitionFile

    ids = table.ids.tolist()
    partition, *others = PartitionFile(path, file_format).partitions(ids, warn)
    if others:
        raise InputError(f"{path} holds {len(others) + 1} partitions; give a file with one")
    if strangers := sorted(map(str, set(partition.names) - set(ids))):
        raise InputError(
            f"{path} names {len(strangers):,} samples that are not among the table's ids "
            f"({listed(strangers, 3)}; the table has {listed(ids[:3])}); name their column in --id"
        )
    names = Labels(list(partition.clusters), partition.labels).text()
    label_of = dict(zip(partition.names, names, strict=True))
    return replace(table, audited=np.array([label_of.get(each, "") for each in ids], object))
