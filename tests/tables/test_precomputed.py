from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import adjusted_rand_score

import starfold
from starfold.base.errors import InputError
from starfold.tables.load import load_table, table_from_memory
from starfold.tables.options import TableOptions

KIND = np.arange(180) % 3
POINTS = np.random.default_rng(0).normal(size=(180, 5)) + 10 * np.eye(5)[KIND]
DISTANCES = cdist(POINTS, POINTS).round(6)
NAMES = [f"s{row}" for row in range(180)]


def placed(distances, **options):
    table = table_from_memory(distances, TableOptions(**options), metric="precomputed")
    return table.values[table.row_of]


def test_the_coordinates_have_the_distances_in_any_order():
    points = placed(DISTANCES)
    assert cdist(points, points) == pytest.approx(DISTANCES, abs=0.01)
    order = np.random.default_rng(1).permutation(180)
    assert np.array_equal(placed(DISTANCES[order][:, order]), points[order])


def test_a_condensed_array_is_read_as_its_square():
    assert np.array_equal(placed(squareform(DISTANCES)), placed(DISTANCES))


def test_one_wild_row_does_not_drown_the_others():
    distances = DISTANCES.copy()
    distances[0, 1:] = distances[1:, 0] = 1e9
    points = placed(distances)[1:]
    assert cdist(points, points) == pytest.approx(DISTANCES[1:, 1:], abs=0.3)


@pytest.mark.parametrize("metric", ["cityblock", "cosine"])
def test_groups_are_found_saved_and_predicted(quick, tmp_path, metric):
    distances = cdist(POINTS, POINTS, metric)
    result = starfold.recover(distances[:150, :150], replace(quick, metric="precomputed"))
    assert adjusted_rand_score(KIND[:150], result.levels[0]) > 0.95
    result.save(tmp_path / "run")
    predicted = starfold.load(tmp_path / "run").predict(distances[150:, :150], level=0)
    assert adjusted_rand_score(KIND[150:], predicted) > 0.9
    assert result.predict(np.full((1, 150), 1e3)).tolist() == [-1]
    with pytest.raises(InputError, match="150 distances to the fitted rows"):
        result.predict(POINTS)


def test_named_columns_are_predicted_by_name(quick):
    frame = pd.DataFrame(DISTANCES, NAMES, NAMES)
    result = starfold.recover(frame, replace(quick, metric="precomputed"))
    assert np.array_equal(result.predict(frame.iloc[:, ::-1]), result.predict(DISTANCES))


def test_rounding_is_measured_against_the_distances():
    noise = np.random.default_rng(0).uniform(-1, 1, DISTANCES.shape)
    points = placed(1000 * DISTANCES + 0.01 * noise)
    assert cdist(points, points) == pytest.approx(1000 * DISTANCES, abs=10)
    with pytest.raises(InputError, match="must be symmetric"):
        placed(1e-9 * (DISTANCES + noise))


def test_the_estimator_takes_distances(quick):
    fitted = starfold.Starfold(quick, metric="precomputed").fit(DISTANCES)
    assert adjusted_rand_score(fitted.labels_, fitted.predict(DISTANCES)) > 0.9


def test_files_give_the_same_points_and_name_the_rows(tmp_path):
    frame = pd.DataFrame(DISTANCES, NAMES, NAMES)
    frame.to_csv(tmp_path / "square.csv")
    frame.iloc[:, ::-1].to_csv(tmp_path / "square.tsv", sep="\t")
    rows = (" ".join([name, *map(str, DISTANCES[at, :at])]) for at, name in enumerate(NAMES))
    (tmp_path / "lower.dist").write_text("\n".join(["180", *rows]))
    for path in tmp_path.iterdir():
        table = load_table(path, metric="precomputed")
        assert np.array_equal(table.values[table.row_of], placed(DISTANCES))
        assert table.ids.tolist() == NAMES
    assert np.array_equal(placed(frame.assign(kind=KIND), truth="kind"), placed(DISTANCES))


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (([1], [2]), 99, "must be symmetric"),
        (([1, 2], [2, 1]), np.nan, "is nan; a distance must be finite"),
        (([1, 2], [2, 1]), np.inf, "is inf; a distance must be finite"),
        (([1, 2], [2, 1]), -1, "not negative"),
        (([3], [3]), 1, "'x3' and itself"),
    ],
)
def test_what_is_no_distance_is_named(place, value, cause):
    distances = DISTANCES.copy()
    distances[place] = value
    with pytest.raises(InputError, match=cause):
        placed(distances)


def test_other_shapes_are_refused():
    with pytest.raises(InputError, match="is square, but this has 180 rows and 179 columns"):
        placed(DISTANCES[:, 1:])
    with pytest.raises(InputError, match="every pair"):
        placed(sparse.csr_array(DISTANCES))
    with pytest.raises(InputError, match="scaling would change"):
        starfold.Config(metric="precomputed", scaling="standard")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_distances_are_never_features_unasked(form):
    with pytest.raises(InputError, match="--metric precomputed"):
        table_from_memory(form(DISTANCES))
    assert len(table_from_memory(form(DISTANCES), metric="euclidean").values) == 180
