"""Partition files: the pair, cluster and long formats, and a run's `labels.csv`."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from starfold.base.arrays import ABSENT, NOISE
from starfold.base.errors import InputError
from starfold.indices.formats.text import Lines, bad_line, content, read_lines
from starfold.indices.samples import Partition

Entries = Iterator[tuple[int, str | None, str, str]]  # line, group, cluster label, sample

SPECIAL_LABELS = dict.fromkeys(("-1", "-1.0", "\N{MINUS SIGN}1"), NOISE)
LONG_HEADER = "Group\tClusterID\tSampleID"
PAIR_HEADER = re.compile(r"\s*cluster(id)?\s+sample(id)?(\s|$)", re.IGNORECASE)
RUN_HEADER = re.compile(r'\W*id"? *(?P<separator>[,;\t] ?)\W*group\W+own_support', re.IGNORECASE)
RUN_GROUP = re.compile(r"(-?\d+(\.0)?)?", re.ASCII)
SPREADSHEET_GUARD = re.compile(r"^'(?=[-+=@\t\r])")  # put before an id that looks like a formula


def read_partitions(path: str, file_format: str) -> list[Partition]:
    """One partition, or in the long format one for each group."""
    lines = read_lines(path)
    first = list(islice(lines, 1))
    from_run = RUN_HEADER.match(first[0][1]) if first and file_format != "long" else None
    if from_run:
        entries = _run_entries(path, lines, from_run["separator"])
    else:
        entries = _READERS[file_format](path, content(chain(first, lines)))

    groups: dict[str | None, tuple[list[int], list[str], list[str]]]
    groups = defaultdict(lambda: ([], [], []))
    for number, group, label, sample in entries:
        numbers, labels, samples = groups[group]
        numbers.append(number)
        labels.append(label)
        samples.append(sample)
    if not groups:
        raise InputError(f"{path}: there are no samples in it")

    special = SPECIAL_LABELS | ({"": ABSENT} if from_run else {})
    partitions = []
    for group, (numbers, labels, samples) in groups.items():
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))} | special
        partitions.append(
            Partition(
                source=path,
                names=samples,
                lines=numbers,
                labels=np.fromiter(map(codes.__getitem__, labels), np.int64),
                clusters=list(codes),
                group=group,
                default_noise="exclude" if from_run else None,
            )
        )
    return partitions


def _pair_entries(path: str, lines: Lines) -> Entries:
    for count, (number, line) in enumerate(lines):
        fields = line.split(None, 2)
        if len(fields) < 2:
            cause = "too few fields; a pair line is a cluster label, a tab or space, and a sample"
            raise bad_line(path, number, cause)
        if count or not PAIR_HEADER.match(line):
            yield number, None, fields[0], fields[1]


def _cluster_entries(path: str, lines: Lines) -> Entries:
    for number, line in lines:
        label = str(number)
        for sample in line.split():
            yield number, None, label, sample


def _long_entries(path: str, lines: Lines) -> Entries:
    for number, line in lines:
        fields = line.split("\t", 3)
        if len(fields) < 3:
            cause = (
                "too few fields; a long line is a group, a cluster label and a sample, with tabs"
            )
            raise bad_line(path, number, cause)
        if line != LONG_HEADER:
            yield number, fields[0], fields[1], fields[2]


def _run_entries(path: str, lines: Lines, separator: str) -> Entries:
    text = (line + "\n" for _, line in lines)
    rows = csv.reader(text, delimiter=separator[0], skipinitialspace=" " in separator)
    try:
        for fields in rows:
            if not "".join(fields).strip():
                continue
            if len(fields) < 2 or not RUN_GROUP.fullmatch(group := fields[1].strip()):
                raise csv.Error("a line must start with an id and a group, a whole number or empty")
            yield rows.line_num + 1, None, group, SPREADSHEET_GUARD.sub("", fields[0])
    except csv.Error as error:
        raise bad_line(path, rows.line_num + 1, str(error)) from None


_READERS = {"pair": _pair_entries, "cluster": _cluster_entries, "long": _long_entries}
