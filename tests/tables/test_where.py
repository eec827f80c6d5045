import numpy as np
import pandas as pd
import pytest

from starfold.base.errors import InputError
from starfold.tables.objects import read_object
from starfold.tables.where import rows_where

RAW = read_object(
    pd.DataFrame(
        {
            "snr": [10, 60, np.nan, 90],
            "[Fe/H]": np.float32([-1, 0.1, 0.5, -0.2]),
            "survey": ["main", "deep", "main", None],
            "good": [True, False, True, None],
            "gaia": 5853498713190525696 + np.arange(4),
        }
    )
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("snr > 50", [1, 3]),
        ("SNR != 60", [0, 3]),
        ("not snr > 50", [0]),
        ("not (snr > 50 and survey == 'deep')", [0, 2]),
        ("10 < snr <= 60", [1]),
        ("snr > 50 or survey == 'main'", [0, 1, 2, 3]),
        ("(snr > 50) & ~(survey == 'main')", [1]),
        ("abs(`[Fe/H]`) * 2 < 1 and -snr / 2 < -40", [3]),
        ("`[Fe/H]` == 0.1", [1]),
        ("survey in ('deep', 'wide')", [1]),
        ("survey not in ['deep']", [0, 2]),
        ("present(snr)", [0, 1, 3]),
        ("not present(snr)", [2]),
        ("good", [0, 2]),
        ("good == False", [1]),
        ("gaia != 5853498713190525697", [0, 2, 3]),
    ],
)
def test_conditions(condition, rows):
    assert np.flatnonzero(rows_where(RAW, condition)).tolist() == rows


@pytest.mark.parametrize(
    "condition",
    [
        "print('ran')",
        "snr.real > 1",
        "[x for x in snr]",
        "snr ** 2 > 1",
        "snr > 1 & snr < 2",
        "snr = 1",
        "snr",
        "survey > 1",
        "snrr > 1",
        "+".join(["snr"] * 5000) + " > 1",
    ],
    ids=lambda condition: condition[:20],
)
def test_anything_else_is_refused_and_never_run(condition, capsys):
    with pytest.raises(InputError, match="--where"):
        rows_where(RAW, condition)
    assert capsys.readouterr().out == ""
