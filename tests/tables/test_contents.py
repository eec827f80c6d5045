import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from starfold.base.errors import InputError
from starfold.tables.load import table_from_memory
from starfold.tables.options import TableOptions
from starfold.tables.raw import check_size
from starfold.tables.second import feature_values
from starfold.tables.table import FILTERED, NONFINITE

CELLS = st.sampled_from([0.0, -0.0, 1.0, -1.0, 0.1, -2.7, 5e-324, -1e300, 1e300])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(arrays(float, (12, 3), elements=CELLS), st.permutations(range(14)))
def test_rows_are_distinct_and_sorted_whatever_their_order(cells, order):
    cells = np.vstack([cells, [0.3] * 3, [-0.7] * 3])
    errors = np.arange(1, 43).reshape(14, 3) / 7
    options = TableOptions(missing="")
    table = table_from_memory(cells, options, errors=errors, min_rows=1)
    shuffled = table_from_memory(cells[order], options, errors=errors[order], min_rows=1)
    assert table.values.tolist() == sorted(map(list, {tuple(row) for row in cells.tolist()}))
    assert table.values.tobytes() == shuffled.values.tobytes()
    assert table.errors.tobytes() == shuffled.errors.tobytes()
    assert np.array_equal(table.row_of[order], shuffled.row_of)
    assert np.array_equal(table.values[table.row_of], cells)


def test_repeats_add_nothing(frame):
    repeated = pd.concat([frame, *[frame[:1]] * 100, *[frame[:16]] * 9], ignore_index=True)
    table = table_from_memory(repeated)
    assert np.array_equal(table.values, table_from_memory(frame).values)
    assert np.count_nonzero(table.row_of == table.row_of[0]) == 110


def test_constant_columns_go_and_tiny_units_stay(frame, roles):
    frame["tiny"] = frame.age * 1e-12
    extra = frame.assign(level=14.62, sum=[0.3, 0.1 + 0.2] * 40, gaps=[1.5, np.nan] * 40, no=np.nan)
    table = table_from_memory(extra)
    assert table.features == ["fe_h", "mg_fe", "age", "tiny"]
    assert np.array_equal(table.values, table_from_memory(frame).values)
    assert [c.reason for c in table.summary.columns[4:]] == ["constant"] * 3 + ["empty"]


def test_huge_values_keep_their_spread(frame, load_csv):
    frame = frame.assign(fe_h=1e18 + frame.fe_h * 1e6, age=1e9 + frame.age / 1000)
    table = load_csv(frame)
    assert np.array_equal(table.values[table.row_of], frame)


def test_blank_cells_are_counted_and_cost_their_row_if_many_or_on_request(frame, load_csv):
    frame.loc[[1, 2], "fe_h"] = [np.nan, np.inf]
    frame.loc[[2, 5, 6], "age"] = [np.nan, -np.inf, np.nan]
    assert np.flatnonzero(load_csv(frame).row_of < 0).tolist() == [2]
    table = load_csv(frame, drop_blanks=True)
    assert np.flatnonzero(table.row_of < 0).tolist() == [1, 2, 5, 6]
    assert table.left_out[[0, 1, 5]].tolist() == ["", f"{NONFINITE} in fe_h", f"{NONFINITE} in age"]
    assert [column.rows_lost for column in table.summary.columns] == [2, 0, 3]
    assert table.summary.left_out == {NONFINITE: 4}


def test_masked_cells_are_blank(frame):
    masked = np.ma.masked_greater(frame.to_numpy(), 1.5)
    table = table_from_memory(masked)
    used = table.row_of >= 0
    assert np.array_equal(used, masked.mask.sum(axis=1) < 2)
    assert np.array_equal(np.isnan(table.values[table.row_of[used]]), masked.mask[used])


def test_a_mostly_empty_column_is_named_with_a_remedy_that_works(frame):
    frame = pd.concat([frame, frame + 1, frame + 2], ignore_index=True)
    frame.loc[60:, "age"] = np.nan
    with pytest.raises(InputError, match=r"60 of 240 rows \('age' in 180\).*present\(`age`\)"):
        table_from_memory(frame, TableOptions(drop_blanks=True))
    table = table_from_memory(frame, TableOptions(where="present(`age`)"))
    assert table.summary.left_out == {FILTERED: 180}


@pytest.mark.parametrize("code", [-9999, 99.99, -99, 9999, -32768, 1e20])
def test_a_sentinel_is_refused_until_declared(frame, load_csv, code):
    frame.loc[:4, "age"] = code
    with pytest.raises(InputError, match=r"'age'.*--missing"):
        load_csv(frame)
    assert np.isnan(load_csv(frame, missing=code).values).sum() == 5
    assert np.isnan(load_csv(frame, missing=f"age={code}").values).sum() == 5
    assert len(load_csv(frame, missing="age=").values) == 80


def test_one_sentinel_beside_a_wide_column_and_two_codes_are_found(frame):
    frame["teff"] = np.linspace(3000, 40000, 80)
    frame.loc[3, "teff"] = -9999
    with pytest.raises(InputError, match="'teff' holds -9999"):
        table_from_memory(frame)
    frame.loc[:1, "age"] = [-9999, -999]
    with pytest.raises(InputError, match="'age' holds -9999"):
        table_from_memory(frame)


def test_a_single_precision_code_matches_as_typed(frame):
    frame.loc[:4, "age"] = -999.9
    table = table_from_memory(frame.astype("float32"), TableOptions(missing="-999.9"))
    assert np.isnan(table.values).sum() == 5


def test_awkward_measurements_stay_features():
    rng = np.random.default_rng(1)
    rows = 300
    columns = [
        *rng.negative_binomial(0.05, 0.01, (300, rows)),
        *rng.poisson(0.05, (20, rows)),
        *rng.standard_cauchy((20, rows)),
        *np.round(rng.pareto(0.7, (100, rows))),
        *np.sort(rng.integers(0, rows, (20, rows))),
        *np.sort(rng.normal(size=(5, rows))),
        *(rng.integers(0, 2, rows) * high + low for low, high in [(0, 1), (-1, 2), (0, 255)]),
        rng.integers(0, 100, rows),
        np.where(rng.random(rows) < 0.3, 0, rng.lognormal(5, 1, rows)),
        np.minimum(rng.exponential(50, rows), 99),
    ]
    assert table_from_memory(np.column_stack(columns)).values.shape == (rows, len(columns))


def test_near_identical_rows_and_one_outlier_are_kept(frame):
    cells = 1 + frame.to_numpy() * 1e-9
    cells[0] = 1000
    assert table_from_memory(cells).values.shape == (80, 3)


def test_too_few_rows_or_columns(frame):
    with pytest.raises(InputError, match=r"49 usable distinct rows out of 98.*minimum is 50"):
        table_from_memory(pd.concat([frame[:49]] * 2))
    with pytest.raises(InputError, match=r"1 usable.*minimum is 2.*'mg_fe': constant"):
        table_from_memory(frame.assign(mg_fe=1, age="old"))
    assert len(table_from_memory(frame[:5], min_rows=5).values) == 5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.broadcast_to(0.0, (5_000_001, 2)), "5,000,000 rows"),
        (np.broadcast_to(0.0, (60, 20_001)), "20,000"),
        (scipy.sparse.csr_array((100_000, 10_000)), "sparse"),
        (np.zeros(60), "2-D"),
        (np.zeros((60, 2, 2)), "2-D"),
        (None, "2-D"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 2], "b": [3]}, "differ in length"),
        (np.ones((60, 2), complex), "complex"),
        (np.zeros((0, 3)), "minimum is 50"),
        (pd.DataFrame(), "minimum is 50"),
    ],
)
def test_refusals_in_memory(data, message):
    with pytest.raises(InputError, match=message):
        table_from_memory(data)


def test_a_table_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="GB of memory"):
        check_size(5_000_000, 20_000)


def test_every_container_gives_the_same_table_and_is_left_alone(frame):
    import pyarrow as pa

    cells = frame.to_numpy()
    cells.flags.writeable = False
    containers = [
        cells,
        np.asfortranarray(cells),
        cells.tolist(),
        cells.astype(object),
        cells.astype(">f8"),
        scipy.sparse.csr_matrix(cells),
        frame.to_dict("list"),
        frame.to_records(index=False),
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        pa.table(frame),
    ]
    expected = table_from_memory(frame).summary.checksum
    assert [table_from_memory(each).summary.checksum for each in containers] == [expected] * 11


def test_the_checksum_follows_what_a_result_depends_on(frame):
    def checksum(data, **given):
        return table_from_memory(data, **given).summary.checksum

    changed = [
        checksum(frame),
        checksum(frame + np.eye(80, 3) * 1e-9),
        checksum(frame[::-1].reset_index(drop=True)),
        checksum(frame, errors=0.1),
        checksum(frame, truth=[0, 1] * 40),
        checksum(frame, truth=[1, 0] * 40),
    ]
    assert len(set(changed)) == len(changed)
    assert checksum(frame.assign(note="x")) == changed[0]


def test_errors_beside_the_table(frame):
    frame.insert(0, "level", 1.0)

    def errors(given):
        return table_from_memory(frame, errors=given).errors[0].tolist()

    assert errors(0.5) == [0.5] * 3
    assert errors([1, 2, 3]) == errors(np.tile([9, 1, 2, 3], (80, 1))) == [1, 2, 3]
    assert errors(pd.DataFrame({"age": [3] * 80, "fe_h": 1})) == [1, 0, 3]
    assert errors({"age": 3, "fe_h": 1}) == errors(pd.Series({"age": 3, "fe_h": 1})) == [1, 0, 3]
    for wrong, message in [([1, 2], "shape"), (-1, "cannot be -1"), ({"agee": 1}, "'age'")]:
        with pytest.raises(InputError, match=message):
            errors(wrong)


def test_features_of_new_rows(frame):
    frame.insert(0, "level", 1.0)
    summary = table_from_memory(frame.set_axis(range(100, 180)), truth=[0, 1] * 40).summary
    frame.loc[0, "age"] = np.nan
    expected = frame.to_numpy()[:2, 1:]
    for rows in (frame.iloc[:2, ::-1], frame.to_numpy()[:2], expected):
        np.testing.assert_array_equal(feature_values(rows, summary), expected)
    with pytest.raises(InputError, match="'age'"):
        feature_values(frame.drop(columns="age"), summary)
    with pytest.raises(InputError, match="have 2 columns"):
        feature_values(expected[:, :2], summary)


def test_a_frame_can_follow_a_fit_on_an_array(frame):
    summary = table_from_memory(frame.to_numpy()).summary
    np.testing.assert_array_equal(feature_values(frame[5:7], summary), frame[5:7])


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_zeros_are_values_in_a_table_that_is_mostly_zeros(form):
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.4, 0.6, (200, 30)) * (rng.random((200, 30)) < np.linspace(0.1, 0.7, 30))
    table = table_from_memory(form(weights))
    assert np.array_equal(table.values[table.row_of], weights)
    with pytest.raises(InputError, match="'x2' holds 0"):
        table_from_memory(np.c_[rng.normal(size=(200, 2)), weights[:, 0]])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (np.linspace(0.1, 9e4, 80) ** 1.1, [-2, -2, -2, -1, -1, -1]),
        (np.arange(80) * 1000, [-2, -1, -1, -1]),
        (np.arange(80) % 40 + 1, [-2] * 3 + [-1] * 20),
        (np.arange(80) % 40 + 18, [-88, -88, -88, -77, -77, -77]),
        (np.arange(80) % 5 + 1, [-9, -8, -8, -8, -8, -8, -7, -1]),
    ],
)
def test_several_negative_codes_in_a_positive_column_are_all_named(frame, values, codes):
    frame["age"] = np.r_[values[: -len(codes)], codes]
    missing = ",".join(f"age={code}" for code in sorted(set(codes)))
    with pytest.raises(InputError, match=f"--missing={missing} if"):
        table_from_memory(frame)
    table = table_from_memory(frame, TableOptions(missing=missing.split(",")))
    assert np.isnan(table.values).sum() == len(codes)


@pytest.mark.parametrize(
    "scale", [range(-2, 14), range(-10, 60, 5), [-3, -2, -1, 1, 2, 3], [-1, 1]]
)
def test_negative_values_that_continue_a_scale_are_data(frame, scale):
    assert len(table_from_memory(frame.assign(age=np.resize(scale, 80))).values) == 80


def test_a_thin_tail_of_whole_numbers_below_zero_is_data():
    values = np.rint(np.random.default_rng(0).normal(25, 10, (1000, 200)))
    assert table_from_memory(values).values.shape == values.shape


@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize(
    ("statistics", "decimals"),
    [
        (["sum", "mean", "std"], 2),
        (["mean", "std"], 2),
        (["count", "min", "mean", "median", "std", "max"], 3),
        (["mean"], 6),
    ],
)
def test_rows_of_statistics_are_refused(frame, statistics, decimals, on_top):
    frame += [0, 5, 2000]
    frame.loc[[3, 40], "mg_fe"] = np.nan
    parts = [frame, frame.agg(statistics).round(decimals)]
    row = statistics.index("mean") + (0 if on_top else 80)
    with pytest.raises(InputError, match=f"row {row} holds the means"):
        table_from_memory(pd.concat(parts[::-1] if on_top else parts, ignore_index=True))


def test_ordinary_rows_are_not_taken_for_statistics():
    rng = np.random.default_rng(0)
    for _ in range(30):
        for values in (
            rng.normal(size=(60, 2)),
            rng.exponential(size=(60, 2)),
            rng.poisson(1, (5000, 3)),
        ):
            assert len(table_from_memory(values, min_rows=10).row_of) == len(values)
