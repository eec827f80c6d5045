"""The matrix product that speeds up wide tables changes no answer."""

import numpy as np

from starfold.points import predict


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
