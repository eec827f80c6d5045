"""The pair format: which field of a line is the label, and which the sample."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from starfold.base.errors import InputError
from starfold.indices.formats.fields import header_at, separator_of, split, trimmed
from starfold.indices.formats.text import Line, bad_line, is_number

_OPTION = "--input-format (for the reference, --other-format)"
_SUFFIX = r"s?([ _.]?(id|name|label|number)s?)?"
_LABEL_WORD = re.compile(
    rf"(\w+[_.])?(cluster|label|group|class|community|leiden|louvain|cell.?type|truth){_SUFFIX}",
    re.IGNORECASE,
)
_SAMPLE_WORD = re.compile(
    rf"(sample|id|name|member|cell|barcode|item|node|object|source|taxon|index|row){_SUFFIX}",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    line: int
    label: str
    sample: str
    group: str | None = None  # the partition's name, in a batch


class PairLayout:
    """Where a pair file has its labels and samples. `body` is its lines below any header."""

    def __init__(self, path: str, lines: Sequence[Line]) -> None:
        self._path, self._label, self._sample = path, 0, 1
        self._named_columns = 0
        at = header_at(lines, lambda names: all(_columns(names)))
        self.body = lines if at is None else lines[at + 1 :]
        self._separator = _csv_separator(path, lines[at or 0 :])
        if at is not None:
            self._follow_header(*lines[at])

    def _follow_header(self, number: int, header: str) -> None:
        names = trimmed(header, separator_of(header))
        if header[0] == '"' and all(len(self._fields(line)) > len(names) for _, line in self.body):
            names.insert(0, "")  # R has no name for its row names
        labels, samples = _columns(names)
        self._label, self._sample = labels[0], samples[0]
        self._named_columns = len(names)
        if (self._label, self._sample) != (0, 1) and len(labels + samples) > 2:
            cause = "several columns could be the label or the sample; keep one of each"
            raise bad_line(self._path, number, f"{cause}, or for a batch give --input-format long")

    def _fields(self, line: str) -> list[str]:
        if self._separator:
            return trimmed(line, self._separator)
        fields = trimmed(line, "\t")
        is_full = len(fields) == self._named_columns > 2
        if is_full or (len(fields) > 1 and max(self._label, self._sample) > 1):
            return fields  # under a header, an empty field keeps its place
        if len(fields) == 2 and fields[self._sample]:  # the label may be empty
            return fields
        filled = [field for field in fields if field]
        return filled if len(filled) > 1 else split(line, None)

    def entries(self, number: int, line: str) -> list[Entry]:
        fields = self._fields(line)
        if len(fields) > max(self._label, self._sample) and fields[self._sample]:
            return [Entry(number, fields[self._label], fields[self._sample])]
        cause = "too few fields; a pair line is a cluster label, a tab or space, and a sample"
        raise bad_line(self._path, number, f"{cause}. For a cluster a line, give {_OPTION} cluster")

    def fitting(self, entries: list[Entry], known: set[object]) -> list[Entry]:
        """The entries, or necom's reading, in which spaces separate as well as tabs.

        That is taken only if it names `known` samples throughout, and the entries do not.
        """
        if self._separator or known.issuperset(entry.sample for entry in entries):
            return entries
        others = []
        for number, line in self.body:
            words = line.split()
            if len(words) <= max(self._label, self._sample) or words[self._sample] not in known:
                return entries
            others.append(Entry(number, words[self._label], words[self._sample]))
        return others

    def refuse_other_readings(self, entries: Sequence[Entry], known: set[object]) -> None:
        """For a file whose format was not stated, and that would score well if it were misread."""
        labels, samples = [each.label for each in entries], [each.sample for each in entries]
        if len(set(labels)) == len(labels):
            rows = [self._fields(line) for _, line in self.body]
            names, further = [x for row in rows for x in row], [x for row in rows for x in row[2:]]
            are_scores = all(map(is_number, further)) and not all(map(is_number, samples))
            all_samples = len(rows) > 1 and known.issuperset(names)
            if len(set(names)) == len(names) and (all_samples or (further and not are_scores)):
                raise InputError(
                    f"{self._path}: each line may be the members of a cluster, or a label and a "
                    f"sample; give {_OPTION} cluster or pair"
                )
        if len(labels) > 2 and not is_number(labels[0]) and all(map(is_number, labels[1:])):
            numbered = (any(map(str.isdigit, sample)) for sample in samples)
            named = _LABEL_WORD.fullmatch(labels[0]) or _SAMPLE_WORD.fullmatch(samples[0])
            if named or (not next(numbered) and all(numbered)):
                cause = "this may be a header; if so, name the columns cluster and sample"
                raise bad_line(self._path, entries[0].line, f"{cause}, or else give {_OPTION} pair")


def _columns(names: list[str]) -> tuple[list[int], list[int]]:
    """Those that are named like a label, and like a sample. An unnamed index can be samples."""
    if any(map(is_number, names)):
        return [], []
    labels = [at for at, name in enumerate(names) if _LABEL_WORD.fullmatch(name)]
    samples = [at for at, name in enumerate(names) if _SAMPLE_WORD.fullmatch(name)]
    return labels, samples or ([0] if names[:1] == [""] else [])


def _csv_separator(path: str, lines: Sequence[Line]) -> str | None:
    """Names may hold commas, so those separate only where whitespace does not."""
    separator = separator_of(lines[0][1]) if lines else None
    if separator in (None, "\t"):
        return None
    starts = (line.split(None, 1) for _, line in lines)
    spaced = all(len(start) > 1 and start[0][-1] not in ",;" for start in starts)
    return None if spaced and not path.lower().endswith((".csv", ".csv.gz")) else separator
