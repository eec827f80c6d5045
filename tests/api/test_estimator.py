from dataclasses import asdict

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from starfold import Config, Starfold

TINY = Config(min_rows=5, n_trials=1, n_refits=2, n_null_rescore=0, calibrate=False)


@parametrize_with_checks([Starfold(TINY, n_jobs=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_gives_the_labels_of_recover_and_keeps_names(stars, quick, result):
    model = Starfold(quick)
    labels = model.fit_predict(stars[["fe_h", "mg_fe", "age"]])
    np.testing.assert_array_equal(labels, result.labels)
    assert model.result_.record.groups[0].properties[0].column == "fe_h"


def test_it_ends_a_pipeline(stars, quick, result):
    X = stars[["fe_h", "mg_fe", "age"]]
    pipeline = make_pipeline(StandardScaler(), Starfold(quick)).fit(X)
    np.testing.assert_array_equal(pipeline.predict(X + 0.01), result.labels)


def test_every_field_of_the_configuration_is_a_documented_parameter():
    defaults = asdict(Config())
    assert Starfold().get_params() == defaults | {"config": None, "random_state": 0, "n_jobs": -1}
    assert all(name in Starfold.__doc__ for name in defaults)


def test_a_grid_search_reaches_the_fields(stars):
    search = GridSearchCV(
        Starfold(TINY), {"n_refits": [3, 5]}, cv=2, scoring=lambda m, _: len(m.result_.refit_labels)
    ).fit(stars[["fe_h", "mg_fe", "age"]])
    assert search.cv_results_["mean_test_score"].tolist() == [3, 5]
    assert search.best_estimator_.result_.record.config.n_trials == TINY.n_trials
