"""Labels that already exist, as a method that cannot refit."""

from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import NOISE, Ints
from starfold.base.workers import Dispatcher
from starfold.methods.contract import Clustering
from starfold.methods.search.space import panel
from starfold.samples.sample import Sample


@dataclass(frozen=True)
class GivenLabels:
    labels: Ints  # one for each of the sample's input rows; groups count from 0
    names: list[str]

    def tune(self, sample: Sample, dispatcher: Dispatcher) -> Clustering:
        labels = np.full(len(sample), NOISE, np.int32)
        np.maximum.at(labels, sample.input_rows, self.labels)
        return Clustering(
            labels, None, panel=panel(len(sample.head)), input_labels=self.labels, names=self.names
        )
