"""Each Python entry point. commands.py has the larger tables, and partition.py `evaluate`."""

import tempfile
from dataclasses import replace

import numpy as np

import starfold

from .inputs import CONFIG, shapes, table
from .measuring import Call


class Recover(Call):
    params = (shapes(),)

    def prepare(self, shape):
        values, _ = table(shape)
        return lambda: starfold.recover(values, CONFIG)


class Validate(Call):
    params = (shapes("wide", "long and wide"),)

    def prepare(self, shape):
        from sklearn.cluster import KMeans

        values, truth = table(shape)
        return lambda: starfold.validate(values, KMeans(truth.max() + 1), CONFIG)


class Audit(Call):
    params = (shapes("large", "wide", "long and wide"),)

    def prepare(self, shape):
        values, truth = table(shape)
        return lambda: starfold.audit(values, truth, CONFIG)


class Replicate(Call):
    """A second sample as large as the first. Compare with `Recover` on the same table."""

    params = (shapes("large"),)

    def prepare(self, shape):
        values, truth = table(shape)
        result = starfold.audit(values, truth, replace(CONFIG, calibrate=False))
        centres = np.array([values[truth == each].mean(axis=0) for each in range(truth.max() + 1)])
        second = np.random.default_rng(1).normal(centres[truth])
        return lambda: starfold.replicate(result, second)


class Estimator(Call):
    params, peakmem_call = (shapes(),), None

    def prepare(self, shape):
        values, _ = table(shape)
        return lambda: starfold.Starfold(CONFIG).fit_predict(values)


class StructurelessCopy(Call):
    params = (shapes("large", "wide"),)

    def prepare(self, shape):
        values, _ = table(shape)
        return lambda: starfold.structureless_copy(values, "unimodal_copula")


class OnAResult(Call):
    params = (["load", "save", "predict", "co_association"], shapes("large"))
    param_names = ("call", "table")

    def setup_cache(self):
        for shape in shapes("large"):  # asv runs the benchmarks in this same temporary folder
            starfold.recover(table(shape)[0], CONFIG).save(shape)

    def prepare(self, call, shape):
        result, (values, _) = starfold.load(shape), table(shape)
        return {
            "load": lambda: starfold.load(shape),
            "save": lambda: result.save(tempfile.mkdtemp(dir=".")),
            "predict": lambda: result.predict(values + 0.1),
            "co_association": lambda: starfold.co_association(result.refit_labels, result.labels),
        }[call]
