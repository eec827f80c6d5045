import csv
import io

import numpy as np
import pytest

from starfold.record.labels import labels_csv


def csv_of(ids, labels, shares, left_out):
    texts = {"ids": np.array(ids, object), "left_out": np.array(left_out, object)}
    numbers = dict.fromkeys(["own_support", "unresolved", "strength"], np.array(shares))
    numbers["map"] = np.array([np.multiply(shares, 150), np.negative(shares)], np.float32)
    return labels_csv({"labels": np.array(labels), "levels": np.array([labels])} | texts | numbers)


def test_grouped_noise_and_left_out_rows():
    text = csv_of(["a", "b", "c"], [1, -1, -2], [2 / 3, -1e-17, np.nan], ["", "", "blank, in x"])
    assert text.splitlines() == [
        "id,group,own_support,unresolved,strength,left_out,map_x,map_y,level_0",
        "a,1,0.6667,0.6667,0.6667,,100,-0.6667,1",
        "b,-1,0,0,0,,0,0,-1",
        'c,,,,,"blank, in x",,,',
    ]


AS_TYPED = ["007", "6917528997577384321", "-12", "+1.5e3", 'a "b", c', "a\nb", "a\r=b", "Ω 1", ""]
FORMULAS = ["=1+1", "+1+1", "-1+cmd", "@SUM(A1)", "\t=1", "\r=1"]


@pytest.mark.parametrize("typed", AS_TYPED + FORMULAS)
def test_ids_stay_as_typed_unless_a_spreadsheet_would_run_them(typed):
    [row] = csv.DictReader(io.StringIO(csv_of([typed], [0], [1.0], [""]), newline=""))
    assert row["id"] == (f"'{typed}" if typed in FORMULAS else typed)
