"""starfold as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from starfold.api.arguments import RandomState
from starfold.api.functions import recover
from starfold.base.arrays import Ints
from starfold.base.config import Config


class Starfold(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Finds groups in a numeric table, as `starfold.recover` does.

    After `fit`, `labels_` holds each row's group (-1 for noise) and `result_` the evidence.
    As elsewhere in scikit-learn, every column is a feature and blanks are refused.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        random_state: RandomState = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.config = config
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, X_err: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2, ensure_min_features=2)
        columns = dict(zip(self._names(), X.T, strict=True))
        self.result_ = recover(
            columns,
            self.config,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            X_err=X_err,
            columns=list(columns),
        )
        self.labels_ = self.result_.labels.copy()
        return self

    def predict(self, X: Any) -> Ints:
        """Each new row's group, or -1 if it is noise or far from the fitted table."""
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def _names(self) -> list[str]:
        unnamed = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", unnamed))
