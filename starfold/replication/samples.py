"""The run's rows and the new ones as points, each labelled by a vote that it has no part in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints
from starfold.base.errors import InputError, listed
from starfold.base.seeds import generator
from starfold.points.predict import Model, Votes
from starfold.points.sample import Sample
from starfold.points.scaling import Scaler
from starfold.record.schema import Run
from starfold.tables.categories import Categories
from starfold.tables.repeats import counted_repeats, distinct_rows
from starfold.tables.second import SecondTable


@dataclass(frozen=True)
class Rows:
    points: Floats  # the distinct usable rows
    votes: Votes  # for each point
    row_of: Ints  # for each input row: its point, or -1

    def spread(self, by_point: Array) -> Ints:
        """For each input row."""
        return np.append(by_point, ABSENT).astype(np.int32)[self.row_of]

    def places_among(self, points: Ints, first: int) -> Ints:
        """For each input row, its point's place among these, counted from `first`, or else -1."""
        places = np.full(len(self.points) + 1, -1)
        places[points] = first + np.arange(len(points))
        return places[self.row_of]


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
    values, row_of = _distinct(table, int(arrays.get("model.most_blanks", 0)))
    points, left_out = model.place(scaler.transform(values))
    votes = model.vote(points, left_out)

    # Where rows coincide by chance, a repeat is like any other row, unless the table is the run's.
    repeats, categories = np.bincount(row_of[row_of >= 0]), Categories.stored_in(arrays)
    measured = len(table.features) - (len(categories.jitter) if categories else 0)
    counted = counted_repeats(values, repeats) if measured else repeats
    own = np.arange(len(model.points))
    old_row_of = arrays.get("model.row_of", own)
    old_repeats = np.bincount(old_row_of[old_row_of >= 0])
    twin = _twins(arrays, values, votes)
    is_same = twin.min() >= 0 and np.array_equal(repeats, old_repeats)
    coincide = (not measured or counted.max() > 1) and not is_same
    fresh = coincide | (twin < 0)

    old_points, left_out = model.place_fitted(own)
    own = np.where(coincide & (old_repeats > 1), -1, own)
    old = Rows(old_points, model.vote(old_points, left_out, own=own), old_row_of)
    # A row that the run had would vote for itself, and so seem firmer than a fresh one.
    alike = (np.where(fresh, a, b[twin]) for a, b in zip(votes, old.votes, strict=True))
    new = Rows(points, Votes._make(alike), row_of)

    if categories:
        scaler = replace(scaler, jitter=np.r_[np.zeros(measured), categories.jitter])
    copies = fresh * (counted if config.scaling == "adaptive" else 1)
    rows = generator(seed, "second").permutation(np.arange(len(values)).repeat(copies))
    sample = Sample(
        values[rows], np.arange(len(rows)), config, seed, fitted=scaler, space=model.space
    )
    return Samples(old, new, new.spread(votes.labels), fresh, sample, rows)


def _twins(arrays: Mapping[str, Array], values: Floats, votes: Votes) -> Ints:
    """The fitted point that each row repeats, or -1. Drawn blanks and jitter move a point off."""
    twins, drawn = np.where(votes.distance == 0, votes.nearest, -1), arrays.get("drawn.values", ())
    if len(drawn) != values.shape[1] or "model.row_of" not in arrays:
        return twins
    points = arrays["model.row_of"][arrays["drawn.rows"]].tolist()
    known = {row.tobytes(): point for row, point in zip(np.transpose(drawn), points, strict=True)}
    return np.array([known.get(row.tobytes(), t) for row, t in zip(values, twins, strict=True)])


def _distinct(table: SecondTable, most_blanks: int) -> tuple[Floats, Ints]:
    """The distinct usable rows, in an order that the input's cannot change, and their places."""
    blank = np.isnan(table.values)
    used = np.flatnonzero(table.wanted & (blank.sum(axis=1) <= most_blanks))
    if table.wanted.any() and len(empty := np.flatnonzero(blank[table.wanted].all(axis=0))):
        names = listed(table.features[at] for at in empty)
        raise InputError(f"the new rows have no value of {names}; give them the run's features")
    if not len(used):
        raise InputError("no new row passes --where and has the run's features; give some that do")
    values, row_of = table.values[used], np.full(len(blank), -1)
    first, row_of[used] = distinct_rows(lambda rows, some: values[rows, some], *values.shape)
    return values[first], row_of
