"""The matrix product that speeds up wide tables changes no answer."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from starfold.indices.nearest import may_be_nearest
from starfold.points import predict


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (300, 1), (1e7, 1), (0, 1e-23), (0, 1e19)])
@pytest.mark.parametrize("k", [1, 15])
def test_the_shortlist_holds_the_nearest_and_their_ties(dtype, offset, scale, k):
    rows = (np.random.default_rng(k).integers(3, size=(300, 70)) * scale + offset).astype(dtype)
    distances = cdist(rows[:50], rows[50:])
    nearest = distances <= np.sort(distances)[:, k - 1, None]
    assert may_be_nearest(rows[:50], rows[50:], k)[nearest].all()


def test_the_shortlist_stays_short_beside_an_outlier():
    rows = np.random.default_rng(0).standard_normal((600, 300), np.float32)
    rows[-1] *= 1e6
    assert may_be_nearest(rows[:50], rows[50:], 15).sum(axis=1).max() < 25


def test_a_wide_batch_is_predicted_as_each_row_alone():
    rng = np.random.default_rng(0)
    points = rng.integers(2, size=(200, 300)).astype(np.float32)
    labels = rng.integers(-1, 4, 200)
    queries = rng.integers(2, size=(60, 300)).astype(np.float32)
    queries[:3] *= np.float32([[5], [1e14], [np.nan]])

    def labelled(rows):
        model = predict.Model(points, labels)
        return model.vote(rows, np.zeros(len(rows))).labels.tolist()

    batch = labelled(queries)
    assert batch[:3] == [-1] * 3
    assert len(set(batch)) == 5
    assert batch == [labelled(row[None])[0] for row in queries]
