"""starfold as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass, fields, make_dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from starfold.api.arguments import RandomState, as_config
from starfold.api.functions import recover
from starfold.base.arrays import Ints
from starfold.base.config import Config
from starfold.tables.sparse import needs_reducing

# scikit-learn wants each option as a parameter that it can set, and `Config` is frozen.
_OPTIONS = [(field.name, field.type, field.default) for field in fields(Config)]
_Options: Any = make_dataclass("_Options", _OPTIONS, eq=False, repr=False, kw_only=True)


@dataclass(eq=False, repr=False)
class Starfold(_Options, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Finds groups in a numeric table, as `starfold.recover` does.

    As elsewhere in scikit-learn, every column is a feature and blanks are refused.

    Parameters
    ----------
    config : Config, optional
        The configuration to start from. A parameter below overrides it unless left at its default.
    random_state : int, generator or None
        The seed. None or a generator draws one, which the record keeps.
    n_jobs : int
        Fits at once; -1 is all cores. It cannot change the result.
    engine : {"fast", "umap-learn"}
        What does the fits.
    scaling, metric : str, optional
        How columns are scaled and rows compared. None lets the table decide.
    max_dimensions, min_rows, sample_rows : int
        The most dimensions that are measured, the fewest rows accepted, and the most searched.
    n_trials, gap_family, n_null_rescore, choice, target_group_size, n_groups
        The search: its budget, its copies, its rule, and a size of group to look for.
    n_refits, consensus_cut, consensus_budget_bytes, consensus_check_rows
        How many subsets are fitted again, and how their consensus is cut.
    calibrate, null_families, null_procedure, n_null_max, alpha
        The tests: whether they run, against which and how many copies, and at what level.

    Attributes
    ----------
    labels_ : ndarray
        Each row's group, or -1 for noise.
    result_ : Result
        The evidence for the groups.
    """

    config: Config | None = None
    _: KW_ONLY
    random_state: RandomState = 0
    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any = None, *, X_err: Any = None) -> Self:
        X = self._validated(X, ensure_min_samples=2, ensure_min_features=2)
        config = self._config()
        names = [] if issparse(X) or config.metric == "precomputed" else self._names()
        self.result_ = recover(
            dict(zip(names, X.T, strict=True)) if names else X,
            config,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            X_err=X_err,
            columns=names,
        )
        self.labels_ = self.result_.labels.copy()
        return self

    def predict(self, X: Any) -> Ints:
        """Each new row's group, or -1 if it is noise or far from the fitted table."""
        check_is_fitted(self)
        return self.result_.predict(self._validated(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, X: Any, **checks: Any) -> Any:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, **checks)
        return X.toarray() if issparse(X) and not needs_reducing(X) else X

    def _config(self) -> Config:
        given = ((field, getattr(self, field.name)) for field in fields(Config))
        changed = {field.name: value for field, value in given if value != field.default}
        return replace(as_config(self.config), **changed)

    def _names(self) -> list[str]:
        unnamed = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", unnamed))
