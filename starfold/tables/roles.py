"""Decide what each column is for, and why."""

import re
from dataclasses import dataclass, field

import numpy as np

from starfold.base.errors import InputError, listed
from starfold.record.schema import Column
from starfold.tables import names
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable

_LIST = re.compile(r"\[\s*-?\d\.\d")
_NO_FEATURES = (Kind.INSTRUMENT, Kind.ROW_NAMES)  # even in a curated table
_LEAST_COUNTER = 30  # fewer distinct integers can be consecutive by chance

_NAMED_ID = "named like an id"
_CODE = "long integers or leading zeros"
_COUNTER = "a row counter"
ID_REASONS = (_NAMED_ID, _CODE, Kind.ROW_NAMES, _COUNTER)  # the best id comes first


@dataclass
class Roles:
    of: dict[RawColumn, Column] = field(default_factory=dict)
    errors: dict[RawColumn, RawColumn] = field(default_factory=dict)  # by feature

    def having(self, role: str) -> list[RawColumn]:
        return [column for column, given in self.of.items() if given.role == role]

    def ignore(self, column: RawColumn, reason: str) -> None:
        self.of[column] = Column(column.name, "ignored", reason)
        if error := self.errors.pop(column, None):
            self.ignore(error, f"the error of {column.name}, which is not a feature")


def assign_roles(raw: RawTable, options: TableOptions) -> Roles:
    """Options come first, then error columns, then what each column looks like."""
    stated = _stated(raw, options)
    error_of = {} if raw.curated else _error_columns(raw)
    free = [column for column in raw.columns if column not in stated and column not in error_of]
    guessed = [column for column in free if not raw.curated or column.kind in _NO_FEATURES]
    exclusions = _exclusions(guessed, options)

    roles = Roles()
    for column in raw.columns:
        if column in stated:
            roles.of[column] = stated[column]
        elif column in exclusions:
            roles.ignore(column, exclusions[column])
        elif options.columns:
            roles.ignore(column, "not in --columns")
        else:
            roles.of[column] = Column(column.name, "feature", column.reason)
    for error, (measured, one_sided) in error_of.items():
        if error in stated:
            continue
        if roles.of[measured].role != "feature" or measured in error_of.keys() - stated.keys():
            roles.ignore(error, f"the error of {measured.name}, which is not a feature")
        elif one_sided or measured in roles.errors:
            roles.ignore(error, f"a one-sided or second error of {measured.name}")
        else:
            roles.errors[measured] = error
            roles.of[error] = Column(error.name, "error", f"the error of {measured.name}")
    if options.id is None and (found := _best_id(exclusions)):
        roles.of[found] = Column(found.name, "id", exclusions[found])
    return roles


def _stated(raw: RawTable, options: TableOptions) -> dict[RawColumn, Column]:
    stated = {}
    for name in options.columns:
        for column in raw.find(name, "--columns"):
            reason = (
                "named in --columns"
                if column.vector is None and not column.origin
                else column.reason
            )
            stated[column] = Column(column.name, "feature", reason)
    for name in options.exclude:
        for column in raw.find(name, "--exclude"):
            stated[column] = Column(column.name, "ignored", "named in --exclude")
    requests = [Column(name, "covariate", "--against") for name in options.against]
    if options.truth is not None:
        requests.append(Column(options.truth, "known class", "--truth"))
    if options.labels is not None:
        requests.append(Column(options.labels, "audited", "--labels"))
    if options.id is not None:
        requests.append(Column(options.id, "id", "--id"))
    for request in requests:
        column = raw.find_one(request.name, request.reason)
        if column in stated and stated[column].role == "feature":
            raise InputError(
                f"{column.name!r} is in both --columns and {request.reason}; take it out of one"
            )
        stated[column] = Column(column.name, request.role, f"named in {request.reason}")
    return stated


def _error_columns(raw: RawTable) -> dict[RawColumn, tuple[RawColumn, bool]]:
    """For each error column: the column that it belongs to, and whether it is one-sided."""
    by_name = {column.name.casefold(): column for column in raw.columns}
    by_name |= {column.name: column for column in raw.columns}
    found = {}
    for column in raw.columns:
        stem = column.vector or column.name
        for reading in names.error_readings(stem):
            name = reading["of"] + column.name.removeprefix(stem)
            measured = by_name.get(name) or by_name.get(name.casefold())
            if not measured or measured is column or column.is_text:
                continue
            # age_std may also be age, standardised.
            if "spread" not in reading or 4 * np.sum(column.finite < 0) <= column.finite.size:
                found[column] = measured, "side" in reading
    return found


def _exclusions(columns: list[RawColumn], options: TableOptions) -> dict[RawColumn, str]:
    """Why each column that cannot be a feature cannot."""
    exclusions = {column: reason for column in columns if (reason := _why_no_feature(column))}
    counters = [column for column in exclusions if exclusions[column] == _COUNTER]
    if len(counters) > 1 and len(exclusions) == len(columns):  # a table of ranks
        for column in counters:
            if not names.INDEX.fullmatch(column.name):
                del exclusions[column]
    if options.columns:
        return exclusions
    embeddings = sorted({str(column.vector) for column in columns if column.kind == Kind.EMBEDDING})
    if len(embeddings) > 1:
        raise InputError(f"there are several embeddings, {listed(embeddings)}; give --columns one")
    for column in columns:
        if embeddings and column.kind != Kind.EMBEDDING:
            exclusions.setdefault(column, f"not part of the embedding {embeddings[0]}")
    return exclusions


def _why_no_feature(column: RawColumn) -> str | None:
    if column.kind not in (Kind.PLAIN, Kind.EMBEDDING, Kind.COMPONENTS):
        return column.reason
    if column.vector is not None:
        return None
    name = column.name
    if names.ID.fullmatch(name) and (column.is_whole or column.words.size):
        return _NAMED_ID
    if column.words.size and names.TEXT_ID.fullmatch(name):
        return _NAMED_ID
    if names.PERHAPS_ID.fullmatch(name) and _tells_rows_apart(column):
        return _NAMED_ID
    if column.words.size and names.INDEX.fullmatch(name):
        return Kind.ROW_NAMES.value
    if column.is_text:
        is_list = _LIST.match(str(column.cells[column.words[0]]))
        return (
            "lists written as text; Parquet keeps them as numbers" if is_list else "text or dates"
        )
    if not column.is_whole:
        return None
    if column.is_flag:
        return "true or false"
    if column.is_code:
        return _CODE
    if names.is_class_name(name):
        return "named like a class; see --truth and --against"
    return _COUNTER if names.INDEX.fullmatch(name) or _counts_rows(column) else None


def _tells_rows_apart(column: RawColumn) -> bool:
    if not (column.is_whole or column.is_text):
        return False
    ids = [text for text in column.text().tolist() if text]
    return len(ids) >= _LEAST_COUNTER and len(set(ids)) >= 0.95 * len(ids)


def _counts_rows(column: RawColumn) -> bool:
    """Nearly every integer of a range, nearly always once, in any order."""
    rows, span = len(column.numbers), float(column.finite.max()) - float(column.finite.min()) + 1
    if rows < _LEAST_COUNTER or not 0.9 * rows <= span <= rows / 0.9:
        return False
    return bool(np.unique(column.finite).size >= 0.9 * max(rows, span))


def _best_id(exclusions: dict[RawColumn, str]) -> RawColumn | None:
    """The first likely id that tells most rows apart, which a field's or a batch's id does not."""
    for reason in ID_REASONS:
        for column in (column for column in exclusions if exclusions[column] == reason):
            ids = column.text()
            if 2 * len(set(ids.tolist())) > np.count_nonzero(ids != "") > 0:
                return column
    return None
