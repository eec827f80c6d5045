"""`starfold datasets`: the tables that `run` knows by name."""

import textwrap
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from starfold.tables.registry import Entry


def datasets(
    name: Annotated[str | None, typer.Argument(help="Show this table and its files.")] = None,
) -> None:
    """List the tables that can be run by name, with their credit and licence."""
    from starfold.tables.registry import entries, find_entry, local_copy

    if name is None:
        by_credit = defaultdict(list)
        print(f"{'name':<18}{'rows':>7}{'columns':>9}{'classes':>9}  {'suite':<11}contents")
        for entry in entries().values():
            print(_line(entry))
            by_credit[f"{entry.credit} Licence: {entry.licence}."].append(entry.name)
        print("\nCredit")
        for credit, names in by_credit.items():
            line = f"{', '.join(names)}: {credit}"
            print(textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False))
        return
    entry = find_entry(name)
    classes = f"{entry.classes} known classes" if entry.classes else "no known classes"
    classes = "no groups" if entry.classes == 1 else classes
    print(f"{name}: {entry.title}")
    print(f"{entry.rows:,} rows, {entry.columns:,} columns, {classes}; suite {entry.suite}")
    print(f"Credit: {entry.credit}")
    print(f"Licence: {entry.licence}")
    for file in entry.files:
        print(f"\n{file.path}")
        print(f"  from     {file.url or f'the installed package {entry.package}'}")
        print(f"  SHA-256  {file.sha256}")
        print(f"  here     {local_copy(entry, file) or 'not yet; the first run downloads it'}")


def _line(entry: "Entry") -> str:
    shape = f"{entry.rows:>7,}{entry.columns:>9,}{entry.classes or '-':>9}"
    return f"{entry.name:<18}{shape}  {entry.suite:<11}{entry.title}"
