"""The run's rows and the new ones as points, each labelled by a vote that it has no part in."""

from dataclasses import dataclass, replace

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints
from starfold.base.errors import InputError, listed
from starfold.base.seeds import generator
from starfold.borders.parameters import PARAMETERS
from starfold.points.predict import Model, Votes
from starfold.points.sample import Sample
from starfold.points.scaling import Scaler
from starfold.record.replication import kept_features
from starfold.record.schema import Run
from starfold.tables.categories import Categories
from starfold.tables.repeats import counted_repeats, distinct_rows
from starfold.tables.second import SecondTable

_LEAST_TESTED = 10_000  # rows, of a longer sample


@dataclass(frozen=True)
class Rows:
    points: Floats  # the distinct usable rows
    votes: Votes  # for each point
    row_of: Ints  # for each input row: its point, or -1

    def spread(self, by_point: Array) -> Ints:
        """For each input row."""
        return np.append(by_point, ABSENT).astype(np.int32)[self.row_of]


@dataclass(frozen=True)
class Samples:
    old: Rows
    new: Rows
    predicted: Ints  # for each new input row, as `predict` gives it
    fresh: Array  # for each new point: whether the run lacked it
    tested: Sample  # the fresh rows, treated as a run treats its own
    point_of: Ints  # for each row of that


def place(run: Run, table: SecondTable) -> Samples:
    arrays, config, seed = run.arrays, run.record.config, run.record.seed
    model = Model.stored_in(arrays)
    scaler = Scaler.from_arrays(arrays, config.metric or "euclidean")
    values, row_of = _distinct(table, int(arrays["model.most_blanks"]))
    points, left_out = model.place(scaler.transform(values))

    # A twin is the run's point for the same row. Blanks move a point off, so values count too.
    old_row_of, (kept_rows, kept) = arrays["model.row_of"], kept_features(arrays)
    by_value = _twins(kept.T, values)
    twin = np.where(by_value >= 0, old_row_of[kept_rows[by_value]], _twins(model.points, points))

    # Where rows coincide by chance, a repeat is like any other row, unless the table is the run's.
    repeats, old_repeats = (np.bincount(each[each >= 0]) for each in (row_of, old_row_of))
    categories = Categories.stored_in(arrays)
    measured = len(table.features) - (len(categories.jitter) if categories else 0)
    counted = counted_repeats(values, repeats) if measured else repeats
    is_same = twin.min() >= 0 and np.array_equal(repeats, old_repeats)
    coincide = (not measured or counted.max() > 1) and not is_same
    fresh = coincide | (twin < 0)

    fitted = np.arange(len(model.points))
    old_points, old_left_out = model.place_fitted(fitted)
    # One vote for both samples spares a search for the old rows' radii.
    own = np.r_[np.where(coincide & (old_repeats > 1), -1, fitted), np.full(len(points), -1)]
    both = model.vote(np.r_[old_points, points], np.r_[old_left_out, left_out], own=own)
    old = Rows(old_points, Votes(*(each[: len(fitted)] for each in both)), old_row_of)
    votes = Votes(*(each[len(fitted) :] for each in both))
    # A row that the run had would vote for itself, and so seem firmer than a fresh one.
    alike = (np.where(fresh, a, b[twin]) for a, b in zip(votes, old.votes, strict=True))
    new = Rows(points, Votes(*alike), row_of)

    if categories:
        scaler = replace(scaler, jitter=np.r_[np.zeros(measured), categories.jitter])
    copies = fresh * (counted if config.scaling == "adaptive" else 1)
    rows = generator(seed, "second").permutation(np.arange(len(values)).repeat(copies))
    # No test of a border takes more than `most_rows` of the smaller group.
    sizes = np.bincount(votes.winners[rows] + 1, minlength=len(run.record.groups) + 1)[1:]
    wanted = len(rows) * PARAMETERS.most_rows // sizes.min(initial=len(rows)).clip(1)
    rows = rows[: max(wanted, _LEAST_TESTED)]
    # A sample longer than `sample_rows` keeps no spare neighbours for refits, and none are made.
    config = replace(config, sample_rows=100)
    sample = Sample(
        values[rows], np.arange(len(rows)), config, seed, fitted=scaler, space=model.space
    )
    return Samples(old, new, new.spread(votes.labels), fresh, sample, rows)


def _twins(known: Floats, rows: Floats) -> Ints:
    """For each row, a known one that is the same, or -1."""

    def read(some: Ints, columns: slice) -> Floats:
        cells = np.vstack([known[:, columns], rows[:, columns]])[some].astype(float)
        return np.where(np.isnan(cells), np.nan, cells + 0.0)

    first, place = distinct_rows(read, len(known) + len(rows), rows.shape[1])
    twins = first[place[len(known) :]]
    return np.where(twins < len(known), twins, -1)


def _distinct(table: SecondTable, most_blanks: int) -> tuple[Floats, Ints]:
    """The distinct usable rows, in an order that the input's cannot change, and their places."""
    blank = np.isnan(table.values)
    used = np.flatnonzero(table.wanted & (blank.sum(axis=1) <= most_blanks))
    if table.wanted.any() and len(empty := np.flatnonzero(blank[table.wanted].all(axis=0))):
        names = listed(table.features[at] for at in empty)
        raise InputError(f"the new rows have no value of {names}; give them the run's features")
    if not len(used):
        raise InputError("no new row passes --where and has the run's features; give some that do")
    values, row_of = table.values, np.full(len(blank), -1)
    first, row_of[used] = distinct_rows(
        lambda rows, some: values[used[rows], some], len(used), values.shape[1]
    )
    return values[used[first]], row_of
