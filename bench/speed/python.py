"""Each Python entry point. `starfold.evaluate` is in partition.py."""

import tempfile

import starfold

from .inputs import CONFIG, SHAPES, table
from .measuring import Call


class Recover(Call):
    def prepare(self, shape):
        values, _ = table(shape)
        return lambda: starfold.recover(values, CONFIG)


class Validate(Call):
    def prepare(self, shape):
        from sklearn.cluster import KMeans

        values, truth = table(shape)
        return lambda: starfold.validate(values, KMeans(truth.max() + 1), CONFIG)


class Estimator(Call):
    def prepare(self, shape):
        values, _ = table(shape)
        return lambda: starfold.Starfold(CONFIG).fit_predict(values)


class StructurelessCopy(Call):
    params = (["unimodal_copula", "gaussian_copula", "independent_marginals"], SHAPES)
    param_names = ("family", "table")

    def prepare(self, family, shape):
        values, _ = table(shape)
        return lambda: starfold.structureless_copy(values, family)


class OnAResult(Call):
    params = (["load", "save", "predict", "co_association"], SHAPES)
    param_names = ("call", "table")

    def setup_cache(self):
        for shape in SHAPES:  # asv runs the benchmarks in this same temporary folder
            starfold.recover(table(shape)[0], CONFIG).save(shape)

    def prepare(self, call, shape):
        result, (values, _) = starfold.load(shape), table(shape)
        return {
            "load": lambda: starfold.load(shape),
            "save": lambda: result.save(tempfile.mkdtemp(dir=".")),
            "predict": lambda: result.predict(values + 0.1),
            "co_association": lambda: starfold.co_association(result.refit_labels, result.labels),
        }[call]
