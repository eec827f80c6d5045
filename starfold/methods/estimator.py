"""A user's scikit-learn clusterer or pipeline as a method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas import DataFrame
from sklearn.base import clone

from starfold.base.arrays import NOISE, Floats, Ints, largest_first
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher
from starfold.engine.geometry import Geometry
from starfold.methods.contract import Clustering
from starfold.methods.scoring import fresh_scores
from starfold.points.sample import Sample


@dataclass(frozen=True)
class Estimator:
    """It has nothing to tune, so it is its own fitter."""

    clusterer: Any
    names: list[str] | None  # of the columns, if it expects a DataFrame
    bounds: tuple[Floats, Floats]  # of the table's columns
    n_neighbors = n_partitions = 1

    def tune(self, sample: Sample, dispatcher: Dispatcher) -> Clustering:
        """The labels are one fit of the rows as they were given, with the user's own seeds."""
        unset = [name for name, seed in self._seeds().items() if seed is None]
        labels: Ints = np.full(len(sample), NOISE, np.int32)
        found = self.label(sample.values[sample.input_rows], unset, sample.fit_seed())
        labels[sample.input_rows] = found
        labels = sample.shared(labels)
        (fresh,) = fresh_scores(sample, dispatcher, [self], len(sample.search_rows))
        if unset:  # the groups' numbers are then a matter of luck
            labels = largest_first(labels, sample.weights)
        return Clustering(labels, self, metrics=fresh.metrics(sample))

    def fit(self, sample: Sample, geometry: Geometry, seed: int) -> Ints:
        """Each fit gets its own seed, even over the user's: luck of the start is under test."""
        values = sample.values[geometry.rows]
        try:
            return self.label(values, [*self._seeds()], seed)[None]
        except InputError:
            # A copy can stray past the table's range, where a logarithm fails. As a failed fit it
            # would score 0, and any table would beat it.
            within = values.clip(*self.bounds)
            if np.array_equal(within, values):
                raise
            return self.label(within, [*self._seeds()], seed)[None]

    def label(self, values: Floats, seeded: list[str], seed: int) -> Ints:
        """Labels from a fresh clone, numbered from 0. Negative labels are noise."""
        model = clone(self.clusterer).set_params(**dict.fromkeys(seeded, seed))
        rows = values.copy()  # a step with copy=False writes to its input
        try:
            found = model.fit_predict(DataFrame(rows, columns=self.names) if self.names else rows)
        except (ValueError, KeyError) as error:  # KeyError: a column that is not a feature
            cause = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"the clusterer failed on {len(values)} rows: {cause}") from error
        found, labels = np.asarray(found), np.full(len(values), NOISE, np.int32)
        labels[found >= 0] = np.unique(found[found >= 0], return_inverse=True)[1]
        return labels

    def _seeds(self) -> dict[str, Any]:
        parameters = self.clusterer.get_params().items()
        return {name: seed for name, seed in parameters if name.split("__")[-1] == "random_state"}
