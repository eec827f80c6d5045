"""`starfold eval partition`."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from starfold.base.errors import InputError
from starfold.base.files import replace_files

app = typer.Typer(help="Score clusterings that any tool made.", no_args_is_help=True)


def _file(help: str, *flags: str) -> object:
    return Option(*flags, metavar="FILE", help=help, show_default=False)


@app.command("partition")
def partition(
    partition: Annotated[
        str, Argument(help="The partition, or a run's labels.csv. Any one input may be stdin.")
    ],
    other: Annotated[
        str | None, _file("A reference partition: 12 external indices.", "--other", "--truth")
    ] = None,
    matrix: Annotated[str | None, _file("A PHYLIP matrix: 6 distance indices.")] = None,
    tree: Annotated[str | None, _file("A Newick tree: 6 distance indices.")] = None,
    coords: Annotated[str | None, _file("Names and coordinates: 6 coordinate indices.")] = None,
    input_format: Annotated[
        Literal["cluster", "pair", "long"] | None,
        Option(help="The partition's format: by default pair; long scores a batch of them."),
    ] = None,
    other_format: Annotated[
        Literal["cluster", "pair"] | None,
        Option(help="The reference's format: by default the partition's, or cluster in a batch."),
    ] = None,
    no_singletons: Annotated[
        bool,
        Option("--no-singletons", help="Leave out the samples that are alone in the reference."),
    ] = False,
    noise: Annotated[
        Literal["exclude", "singletons", "cluster"] | None,
        Option(help="What the label -1 means. Without this, it is refused."),
    ] = None,
    outfile: Annotated[
        str, _file("Write the table here, and not to stdout.", "--outfile", "-o")
    ] = "stdout",
    report: Annotated[
        str | None, _file("Also write an HTML page that explains the indices.")
    ] = None,
) -> None:
    """Score a partition against a reference, distances, a tree or coordinates. Prints TSV."""
    from starfold.indices.formats.coordinates import read_coordinates
    from starfold.indices.formats.newick import read_newick
    from starfold.indices.formats.partitions import PartitionFile
    from starfold.indices.formats.phylip import read_phylip
    from starfold.indices.formats.scores import degeneracy_note, scores_tsv
    from starfold.indices.scoring import Target, score_partitions

    targets = {"--other": other, "--matrix": matrix, "--tree": tree, "--coords": coords}
    given = {flag: path for flag, path in targets.items() if path is not None}
    if no_singletons and other is None:
        raise InputError("--no-singletons removes samples from a reference, so it needs --other")
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise InputError(f"give exactly one target of {', '.join(targets)}; found {found}")
    [path] = given.values()
    if partition == path == "stdin":
        raise InputError("stdin is named twice; put one of the inputs in a file")
    if report is not None and _is_same(outfile, report):
        raise InputError(f"--outfile and --report are both {outfile}; give each its own file")
    for output in filter(None, (outfile, report)):
        _check_output(output, inputs=[partition, path])

    scored = PartitionFile(partition, input_format)
    target: Target
    if other is not None:
        inherited = "cluster" if input_format == "long" else input_format
        [target] = PartitionFile(path, other_format or inherited).partitions(scored.samples, warn)
    elif coords is not None:
        target = read_coordinates(path, scored.samples)
    else:
        target = read_newick(path) if tree is not None else read_phylip(path, warn)
    partitions = scored.partitions(target.names, warn)
    evaluation = score_partitions(partitions, target, noise, no_singletons)

    outputs = {}
    if report is not None:
        from starfold.report.evaluation import render_evaluation

        outputs[report] = render_evaluation(evaluation, partition, path, noise, no_singletons)
    _write(outputs | {outfile: scores_tsv(evaluation)})
    if note := degeneracy_note(evaluation):
        warn(note)


def _is_same(first: str, second: str) -> bool:
    """Under any spelling or link."""
    if "stdout" in (first, second):
        return first == second
    with suppress(OSError):
        return Path(first).samefile(second)
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def _check_output(output: str, inputs: list[str]) -> None:
    """Before any work, which may be long."""
    if output == "stdout":
        return
    path = Path(output)
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # from Python 3.14, `exists` hides why a name cannot be used
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write to {output}; name a file in a folder that you can write to")
    if any(name != "stdin" and _is_same(name, output) for name in inputs):
        raise InputError(f"{output} is also an input; write to another file")


def _write(outputs: Mapping[str, str]) -> None:
    try:
        replace_files({Path(n): text.encode() for n, text in outputs.items() if n != "stdout"})
    except OSError as error:
        names = " and ".join(name for name in outputs if name != "stdout")
        raise InputError(f"cannot write to {names} ({error.strerror})") from None
    if "stdout" in outputs:
        typer.echo(outputs["stdout"].encode(), nl=False)


def warn(message: str) -> None:
    print(f"starfold: {message}", file=sys.stderr)
