import numpy as np
import pandas as pd
import pytest

import starfold
from starfold import InputError


@pytest.mark.parametrize("family", ["gaussian_copula", "independent_marginals"])
def test_a_copy_keeps_each_columns_values_exactly(stars, family):
    stars = stars.assign(constant=14.62)
    copy = starfold.structureless_copy(stars, family)
    assert copy.columns.tolist() == ["source_id", "fe_h", "mg_fe", "age", "constant"]
    for name in copy:
        np.testing.assert_array_equal(np.sort(copy[name]), np.sort(stars[name]), strict=True)
    assert not copy["age"].equals(stars["age"])


@pytest.mark.parametrize("family", ["gaussian_copula", "unimodal_copula"])
def test_arrays_and_frames_get_the_same_seeded_copy(stars, family):
    frame = stars[["fe_h", "age"]]
    copy = starfold.structureless_copy(frame.to_numpy(), family, random_state=1)
    np.testing.assert_array_equal(copy, starfold.structureless_copy(frame, family, 1))
    assert not np.array_equal(copy, starfold.structureless_copy(frame, family, 2))


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([1.0, 2.0], "shape"),
        ([[1, np.nan], [2, 3]], "blank"),
        (pd.DataFrame({"a": pd.array([1, None]), "b": [1, 2]}), "blank"),
        (np.ma.masked_equal([[1, 0], [2, 3]], 0), "blank"),
        ([["a", "b"]], "numbers"),
    ],
)
def test_a_copy_needs_a_table_of_numbers(X, cause):
    with pytest.raises(InputError, match=cause):
        starfold.structureless_copy(X)


def test_co_association_counts_only_refits_that_assign_both_rows():
    refits = [[0, 0, 1, 1], [5, 5, 5, -1], [0, 1, -2, 1], [0, 0, 1, 1]]
    means = starfold.co_association(refits, [0, 0, 1, 1])
    assert means.within_association == pytest.approx((3 / 4 + 7 / 8) / 2)
    assert means.between_association == pytest.approx((1 / 3 + 0 + 1 / 3 + 1 / 3) / 4)


@pytest.mark.parametrize(
    ("refits", "labels"),
    [
        ([0, 1], [0, 1]),
        ([[0, 1]], [0, 1, 1]),
        ([[0, 1], [0]], [0, 1]),
        ([[0, -3]], [0, 1]),
        ([[0, 0.5]], [0, 1]),
        ([[0, np.nan]], [0, 1]),
        ([[0, 1]], ["a", "b"]),
        (np.empty((0, 2)), [0, 1]),
    ],
)
def test_co_association_refuses_what_is_not_labels(refits, labels):
    with pytest.raises(InputError):
        starfold.co_association(refits, labels)
