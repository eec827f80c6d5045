"""Partition files: the pair, cluster and long formats, and a run's `labels.csv`."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

from starfold.base.arrays import ABSENT
from starfold.base.errors import InputError
from starfold.base.labels import NO_GROUP, read_labels
from starfold.indices.formats.fields import header_at, is_empty, separator_of, split
from starfold.indices.formats.pairs import Entry, PairLayout
from starfold.indices.formats.text import Line, bad_line, read_lines
from starfold.indices.samples import Partition

_LONG_HEADER = re.compile(r"group\tcluster[ _]?(id)?\tsample[ _]?(id)?", re.IGNORECASE)
_RUN_HEADER = re.compile(r'\W*id"? *(?P<separator>[,;\t] ?)\W*group\W+own_support', re.IGNORECASE)
_RUN_GROUP = re.compile(r"(-?\d+(\.0)?)?", re.ASCII)
_IN_RUN = {**NO_GROUP, "": ABSENT, "-2": ABSENT}  # both mark a row that the run left out
_SPREADSHEET_GUARD = re.compile(r"^'(?=[-+=@\t\r])")  # put before text that looks like a formula
# A # that touches a word may start a name, such as #1 or #ff0000. So may the field "# 1".
_HASH_NAME = re.compile(r"#([^#\s]| +\d+ *[\t;,])")
_NUMBER_OR_COLOUR = re.compile(r"#(\d+|[\da-fA-F]{6}|[\da-fA-F]{8})")


class PartitionFile:
    """A file's entries. Whether a line such as `#1 s1` is one depends on the target's samples.

    Without a `file_format` it is a pair file, unless it reads just as well as something else.
    """

    def __init__(self, path: str, file_format: str | None) -> None:
        self._path, self._stated = path, file_format is not None
        self._pairs: PairLayout | None = None
        self._doubtful: list[list[Entry]] = []  # of each line that may be a comment
        lines = list(read_lines(path))
        self._from_run = _RUN_HEADER.match(lines[0][1]) if lines and file_format != "long" else None
        if self._from_run:
            self._entries = list(_run_entries(path, lines[1:], self._from_run["separator"]))
            return

        doubtful = [each for each in lines if _HASH_NAME.match(each[1])]
        body: Sequence[Line] = [each for each in lines if not _is_skipped(each[1])]
        read: Callable[[int, str], list[Entry]] = _cluster_entries
        if file_format == "long":
            body = body[header_at(body, _is_long_header) or 0 :]
            first = next((line for _, line in body or doubtful), "")
            read = partial(_long_entries, path, separator_of(first) or "\t")
        elif file_format != "cluster":
            self._pairs = PairLayout(path, body or doubtful)
            read = self._pairs.entries
            if body:  # otherwise every line is doubtful
                body = self._pairs.body
        self._entries = [entry for line in body for entry in read(*line)]
        for line in doubtful:
            with suppress(InputError):
                self._doubtful.append(read(*line))

    @property
    def samples(self) -> set[str]:
        """Those that it surely names."""
        doubtful = (entry for line in self._doubtful for entry in line)
        sure = [each for each in doubtful if _NUMBER_OR_COLOUR.fullmatch(each.group or each.label)]
        return {entry.sample for entry in self._entries + sure}

    def partitions(self, known: Collection[object], warn: Callable[[str], None]) -> list[Partition]:
        """One, or in the long format one for each group. `known` are the target's samples."""
        known, entries = set(known), self._entries
        if self._pairs and not self._stated:
            self._pairs.refuse_other_readings(entries, known)
        if self._pairs and entries:
            entries = self._pairs.fitting(entries, known)
        if more := self._not_comments(entries, known):
            entries = sorted(entries + more, key=lambda entry: entry.line)
            warn(
                f"{self._path}, line {more[0].line}: read as data, as is each line like it, since "
                "it names a sample; put a space after the # of a comment"
            )
        if not entries:
            raise InputError(f"{self._path}: there are no samples in it")
        groups = defaultdict(list)
        for entry in entries:
            groups[entry.group].append(entry)
        return [self._partition(group, members) for group, members in groups.items()]

    def _not_comments(self, entries: list[Entry], known: set[object]) -> list[Entry]:
        """The entries of the doubtful lines that name samples which no other line does."""
        if not self._doubtful:
            return []
        taken = {(entry.group, entry.sample) for entry in entries}
        return [
            entry
            for line in self._doubtful
            if all(each.sample in known and (each.group, each.sample) not in taken for each in line)
            for entry in line
        ]

    def _partition(self, group: str | None, entries: list[Entry]) -> Partition:
        source = self._path if group is None else f"{self._path}, group {group!r}"
        special = _IN_RUN if self._from_run else NO_GROUP
        try:
            labels = read_labels([entry.label for entry in entries], special)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        try:
            return Partition(
                source=source,
                names=[entry.sample for entry in entries],
                lines=[entry.line for entry in entries],
                labels=labels.codes,
                clusters=labels.names,
                group=group,
                default_noise="exclude" if self._from_run else None,
            )
        except InputError as repeated:
            hint = "; if the samples come first, head the columns with sample and cluster, and "
            hint += "for a batch give --input-format long"
            raise InputError(f"{repeated}{hint if self._pairs else ''}") from None


def _is_skipped(line: str) -> bool:
    return line.startswith("#") or is_empty(line)


def _cluster_entries(number: int, line: str) -> list[Entry]:
    return [Entry(number, str(number), sample) for sample in split(line, None)]


def _long_entries(path: str, separator: str, number: int, line: str) -> list[Entry]:
    fields = split(line, separator)
    if len(fields) < 3:
        cause = "a long line is a group, a cluster label and a sample, with tabs"
        raise bad_line(path, number, f"too few fields; {cause}")
    group, label, sample = fields[:3]
    is_header = "group" in group.lower() and _is_long_header(fields)
    return [] if is_header else [Entry(number, label, sample, group)]


def _is_long_header(names: list[str]) -> bool:
    return bool(_LONG_HEADER.fullmatch("\t".join(name.strip() for name in names[:3])))


def _run_entries(path: str, lines: Sequence[Line], separator: str) -> Iterator[Entry]:
    text = (line + "\n" for _, line in lines)
    rows = csv.reader(text, delimiter=separator[0], skipinitialspace=" " in separator)
    try:
        for fields in rows:
            if not "".join(fields).strip():
                continue
            # Only an audit has named groups, and it measures no support.
            audited = len(fields) > 2 and not fields[2].strip()
            if len(fields) < 2 or not (audited or _RUN_GROUP.fullmatch(fields[1].strip())):
                raise csv.Error("a line must start with an id and a group, a whole number or empty")
            sample, label = (_SPREADSHEET_GUARD.sub("", field) for field in fields[:2])
            yield Entry(rows.line_num + 1, label, sample)
    except csv.Error as error:
        raise bad_line(path, rows.line_num + 1, str(error)) from None
