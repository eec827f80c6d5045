import tracemalloc

import numpy as np
import pandas as pd
import pytest

from starfold.base.errors import InputError
from starfold.cli.table_options import describe_table, table_options
from starfold.tables.load import load_table, table_from_memory
from starfold.tables.options import TableOptions
from starfold.tables.second import feature_values

FEATURES = ["fe_h", "mg_fe", "age"]
GAIA = [str(5853498713190525696 + 3 * row) for row in range(80)]


@pytest.mark.parametrize("name", ["source_id", "gaia"])
@pytest.mark.parametrize("ids", [GAIA, ["", *GAIA[1:]], [f"{7 * row:05}" for row in range(80)]])
def test_ids_stay_as_typed(frame, load_csv, name, ids):
    table = load_csv(frame.assign(**{name: ids}))
    assert table.features == FEATURES
    assert table.ids.tolist() == ids


def test_nullable_ids_never_pass_through_a_float(frame):
    ids = pd.array([None, *map(int, GAIA[1:])], dtype="Int64")
    assert table_from_memory(frame.assign(gaia=ids)).ids.tolist() == ["", *GAIA[1:]]


def test_ids_that_a_float_would_merge_cannot_be_features(frame, load_csv):
    with pytest.raises(InputError, match=r"'gaia'.*too long"):
        load_csv(frame.assign(gaia=GAIA), columns=["gaia", "age"])


def test_the_id_is_the_column_that_tells_rows_apart(frame, load_csv, roles):
    table = load_csv(frame.assign(field_id=[3, 4] * 40, star_name=[f"s{i}" for i in range(80)]))
    assert roles(table)["field_id"] == "ignored"
    assert table.ids[1] == "s1"
    assert load_csv(frame).ids.tolist() == [str(row) for row in range(80)]
    assert load_csv(frame.assign(x=["NA", " a"] * 40), id="x").ids[:2].tolist() == ["NA", " a"]


def test_names_that_only_resemble_ids_are_features(frame):
    counts = np.random.default_rng(0).poisson(3, 80)
    names = ["acid", "LIPID", "ID2", "BID", "grid", "row_mean", "body_mass_index"]
    extra = frame.assign(**dict.fromkeys(names, counts), Id=frame.age**2, index=frame.age**3)
    assert table_from_memory(extra).features == list(extra)


@pytest.mark.parametrize("name", ["rownames", "userid", "PATID", "KIC", "order_no", "caseid"])
def test_ids_by_name(frame, load_csv, name):
    ids = np.random.default_rng(0).choice(50_000, 80, replace=False)
    table = load_csv(frame.assign(**{name: ids}))
    assert table.features == FEATURES
    assert table.ids.tolist() == list(map(str, ids))


def test_measurements_that_share_a_catalogue_name_are_features(frame):
    extra = frame.assign(HR=np.random.default_rng(0).integers(55, 110, 80), HIP=frame.age**2)
    assert table_from_memory(extra).features == list(extra)


def test_labels_by_name(frame):
    codes = np.random.default_rng(0).integers(0, 6, 80)
    labels = "labels class_label seurat_clusters ClusterLabel leiden_0.5 RNA_snn_res.0.8 y_true"
    counts = ["cluster_size", "n_labels", "batch_loss", "classic"]
    extra = frame.assign(**dict.fromkeys([*labels.split(), *counts], codes))
    assert table_from_memory(extra).features == FEATURES + counts


def test_a_stray_leading_zero_makes_no_id(frame, load_csv):
    masses = np.random.default_rng(0).integers(100, 999, 79)
    table = load_csv(frame.assign(m=["012", *masses]))
    assert table.values[table.row_of, 3].tolist() == [12, *masses]


@pytest.mark.parametrize("words", [["<0.5"] * 50, [f"< 0.{n}" for n in range(50)], ["ND"] * 50])
def test_a_column_mostly_below_its_detection_limit_is_not_dropped(frame, load_csv, words):
    with pytest.raises(InputError, match=f"'lead', line 2: '{words[0]}'"):
        load_csv(frame.assign(lead=[*words, *frame.age[50:]]))


def test_bands_and_grades_are_text(frame, load_csv):
    extra = frame.assign(band=["<30", ">30"] * 40, grade=["1", "2", "A", "B", "C"] * 16)
    assert load_csv(extra).features == FEATURES


def test_values_whose_squares_overflow_are_refused(frame):
    frame.loc[:1, "age"] = 1.7e308, -1.7e308
    with pytest.raises(InputError, match=r"'age' reaches 1.7e\+308"):
        table_from_memory(frame)


@pytest.mark.parametrize("as_lists", [False, True])
def test_one_long_id_does_not_widen_the_others(as_lists):
    ids = ["x" * 30_000, *(f"s{row}" for row in range(1, 20_000))]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 2))).assign(id=ids, k=ids)
    frame = frame.to_dict("list") if as_lists else frame
    tracemalloc.start()
    table = table_from_memory(frame, TableOptions(where="k != 's1'"), truth="k")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.ids.tolist() == ids
    assert peak < 100e6  # against 2.4 GB for text of one width


def test_counters_are_not_features_in_any_order(frame, load_csv):
    shuffled = frame.assign(n=range(1, 81)).sample(frac=1, random_state=0)
    assert load_csv(shuffled).features == FEATURES
    assert load_csv(shuffled.to_csv()).features == FEATURES
    assert load_csv(frame.set_axis(range(0, 800, 10)).to_csv()).features == FEATURES
    assert table_from_memory(shuffled.drop(columns="n")).ids[0] == str(shuffled.index[0])
    assert load_csv(shuffled, columns=["n", "age"]).features == ["age", "n"]
    assert load_csv(frame.rank().to_csv()).features == FEATURES


def test_text_dates_flags_and_classes_are_ignored_and_named(frame, load_csv, roles):
    extra = frame.assign(
        note="bright",
        seen=pd.date_range("2024-01-01", periods=80),
        month=pd.period_range("2024-01", periods=2, freq="M").repeat(40),
        dotted="01.02.2024",
        good=[True, False] * 40,
        label=[0, 1] * 40,
    )
    for table in (load_csv(extra), table_from_memory(extra)):
        assert table.features == FEATURES
        assert [n for n, role in roles(table).items() if role == "ignored"] == list(extra)[3:]
    assert set(load_csv(extra, columns=["age", "good"]).values[:, 1]) == {0, 1}
    assert table_from_memory(frame.assign(k=pd.Categorical([1, 2] * 40))).features == FEATURES


@pytest.mark.parametrize("word", ["oops", "<0.1", "1_000"])
def test_a_stray_word_is_named_with_its_line(frame, load_csv, word):
    frame = frame.astype(object)
    frame.loc[10, "age"] = word
    lines = frame.to_csv(index=False).splitlines()
    text = "\n".join(["# a comment", *lines[:5], "", ",,", "# another", *lines[5:]])
    with pytest.raises(InputError, match=f"'age', line 16: '{word}'"):
        load_csv(text)
    with pytest.raises(InputError, match=f"'age', row 10: '{word}'"):
        table_from_memory(frame)
    assert np.isnan(load_csv(text, missing=word).values).sum() == 1
    assert len(load_csv(text, exclude="age").values) == 80


@pytest.mark.parametrize("form", ["{:,.1f}", "{:,.0f}", "{:.1f}%", "${:.2f}", "{:.1f} km/s"])
def test_dressed_numbers_are_never_dropped_or_misread(frame, load_csv, form):
    with pytest.raises(InputError, match="'mass', line 2"):
        load_csv(frame.assign(mass=(frame.age * 100 + 5000).map(form.format)))


@pytest.mark.parametrize(
    "name",
    [
        "fe_h_err",
        "e_fe_h",
        "FE_H_ERR",
        "fe_h_error",
        "fe_herr",
        "fe_h_sd",
        "fe_h_std",
        "fe_h.stderr",
        "fe_h_std_err",
        "sigma_fe_h",
    ],
)
def test_error_columns(frame, load_csv, roles, name):
    frame[name] = [np.nan, *np.linspace(0.01, 0.1, 79)]
    table = load_csv(frame)
    assert table.features == FEATURES
    assert roles(table)[name] == "error"
    assert np.array_equal(table.errors[table.row_of, 0], frame[name].fillna(0))
    assert not table.errors[:, 1:].any()
    assert load_csv(frame, columns=["fe_h", "age"]).errors is not None
    assert load_csv(frame, exclude=name).errors is None
    assert load_csv(frame, exclude="fe_h").features == FEATURES[1:]
    assert load_csv(frame, columns=["fe_h", name]).features == ["fe_h", name]


def test_what_is_and_is_not_an_error(frame, roles):
    spread = frame.age.abs()
    extra = frame.assign(age_std=frame.age / 2, fit_err=spread, agee=spread, age_err_lo=spread)
    assert list(roles(table_from_memory(extra)).values())[3:] == ["feature"] * 3 + ["ignored"]
    for cells in ([0.1] * 79 + [-1], [*spread[1:], 9999.99]):
        with pytest.raises(InputError, match=r"'age_err'.*--missing"):
            table_from_memory(frame.assign(age_err=cells))


def test_repeated_and_misspelt_names(frame, load_csv):
    with pytest.raises(InputError, match="several columns are named 'age'"):
        load_csv(frame.set_axis(["age", "b", "age"], axis=1))
    for option in ("columns", "exclude", "id", "truth", "against"):
        with pytest.raises(InputError, match=f"--{option} names 'feh'.*nearest are 'fe_h'"):
            load_csv(frame, **{option: "feh"})
    with pytest.raises(InputError, match="both --columns and --truth"):
        load_csv(frame, columns=FEATURES, truth="age")
    assert load_csv(frame, columns=["AGE", "Fe_H"]).features == ["fe_h", "age"]


def test_markup_in_names_and_ids_stays_text(frame, load_csv):
    names = ["<script>", "$x_1$", "=1+1"]
    ids = [f"={row}+1" for row in range(80)]
    table = load_csv(frame.set_axis(names, axis=1).assign(id=ids))
    assert (table.features, table.ids.tolist()) == (names, ids)
    assert "<script>, $x_1$, =1+1" in describe_table(table)


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ([1.0, 2.0, np.nan, 1.0], ["1", "2", "", "1"]),
        (["Na", "None", None, "NA"], ["Na", "None", "", ""]),
        (["1", "T", "-1", "?"], ["1", "T", "", "?"]),
        (["+", "-", "+", ""], ["+", "-", "+", ""]),
        (pd.Categorical(["0", "10", None, "0"]), ["0", "10", "", "0"]),
    ],
)
def test_known_classes_may_be_partly_missing(frame, load_csv, classes, expected):
    frame["kind"] = pd.concat([pd.Series(classes)] * 20, ignore_index=True)
    in_memory = table_from_memory(frame, TableOptions(missing="-1"), truth="kind")
    for table in (load_csv(frame, truth="kind", missing="kind=-1"), in_memory):
        assert table.truth.tolist() == expected * 20
        assert table.values.shape == (80, 3)


def test_covariates(frame, load_csv):
    extra = frame.assign(snr=[np.nan, *np.linspace(5, 90, 79)], plate=[1, 2] * 40, site="north")
    table = load_csv(extra, against=["snr", "plate", "site"])
    assert table.values.shape == (80, 3)
    np.testing.assert_array_equal(table.covariates["snr"], extra.snr)
    assert table.covariates["plate"][:2].tolist() == ["1", "2"]
    assert table.covariates["site"][0] == "north"


def test_the_account_of_a_table(frame, load_csv):
    frame.loc[0, "age"] = np.nan
    extra = pd.concat([frame, frame[1:3]]).assign(age_err=0.1, note="x")
    extra["snr"] = [9] * 79 + [1, 9, 9]
    assert describe_table(load_csv(extra, where="snr > 5", against="snr")).splitlines() == [
        "table: 81 of 82 rows, 3 features",
        "  feature      fe_h, mg_fe, age (numeric)",
        "  error        age_err (the error of age)",
        "  covariate    snr (named in --against)",
        "  ignored      note (text or dates)",
        "  left out     1 row: fails --where",
        "  blanks       age 1: drawn from similar rows",
        "  repeats      2 rows: labelled like the same row elsewhere",
    ]


def test_the_account_of_a_wide_table_is_short():
    cells = np.random.default_rng(0).random((50, 1000))
    names = [f"g{i}{end}" for i in range(500) for end in ("", "_err")]
    assert len(describe_table(table_from_memory(pd.DataFrame(cells, columns=names)))) < 1000


def test_lists_on_the_command_line():
    options = table_options(columns=['a, b,"c,d"', "e"], missing=["-9999,teff=0"], id="n")
    assert options == TableOptions(
        columns=("a", "b", "c,d", "e"), missing=("-9999", "teff=0"), id="n"
    )


def test_an_embedding_saved_as_text_is_named_with_its_remedy(tmp_path):
    lists = np.random.default_rng(0).normal(size=(60, 8)).tolist()
    pd.DataFrame({"text": "a ticket", "embedding": lists}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"no usable numeric.*'embedding': lists.*Parquet"):
        load_table(tmp_path / "t.csv")


def test_new_rows_that_have_an_arrays_default_names_are_matched_by_them():
    values = np.random.default_rng(0).normal(size=(100, 3))
    table = table_from_memory(values)
    reversed_columns = pd.DataFrame(values, columns=table.features).iloc[:, ::-1]
    assert np.array_equal(feature_values(reversed_columns, table.summary), values)
