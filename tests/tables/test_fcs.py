import numpy as np
import pytest

import starfold
from starfold.base.errors import InputError
from starfold.tables.load import load_table
from starfold.tables.options import TableOptions

flowio = pytest.importorskip("flowio")

CHANNELS = ["Time", "FSC-A", "SS Lin", "FITC-A", "PE-A", "APC-A"]
STAINS = ["", "", "", "CD3", "CD19", ""]
SPILLOVER = np.array([[1, 0.3, 0.05], [0.1, 1, 0.2], [0, 0.02, 1]])
KIND = np.arange(300) % 3
TRUE = np.random.default_rng(0).normal(size=(300, 6)) * 50 + 1000 * np.eye(6)[3 + KIND]


def written(path, listed="PE-A,FITC-A,APC-A", key="spillover", stains=STAINS, matrix=SPILLOVER):
    events = TRUE.copy()
    events[:, [4, 3, 5]] = TRUE[:, [4, 3, 5]] @ SPILLOVER
    keyword = ",".join(["3", listed, *map(str, matrix.ravel())])
    with path.open("wb") as file:
        flowio.create_fcs(file, events.ravel(), CHANNELS, stains, {key: keyword})
    return path


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"key": "spill"},
        {"listed": "5,4,6"},
        {"listed": "pe-a,fitc-a,apc-a"},
        {"matrix": np.array([*SPILLOVER.ravel(), ""])},
    ],
)
def test_markers_are_named_and_compensated(tmp_path, given):
    table = load_table(written(tmp_path / "a.fcs", **given))
    assert table.features == ["CD3", "CD19", "APC-A"]
    assert table.values[table.row_of] == pytest.approx(TRUE[:, 3:], abs=1e-3)


def test_scatter_can_be_named_and_a_repeated_stain_takes_its_channel(tmp_path):
    path = written(tmp_path / "a.fcs", stains=["", "", "", "CD3", "CD3", ""])
    table = load_table(path, TableOptions(columns=["FSC-A", "CD3 (PE-A)"]))
    assert table.values[table.row_of] == pytest.approx(TRUE[:, [1, 4]], abs=1e-3)


def test_another_file_is_predicted(tmp_path, quick):
    result = starfold.recover(path := written(tmp_path / "a.fcs"), quick)
    assert np.mean(result.predict(path) == result.labels) > 0.95


def test_what_is_refused(tmp_path):
    with pytest.raises(InputError, match="needs the channels 'BV421-A'"):
        load_table(written(tmp_path / "a.fcs", "PE-A,FITC-A,BV421-A"))
    with pytest.raises(InputError, match="not square"):
        load_table(written(tmp_path / "a.fcs", matrix=SPILLOVER[:2]))
    with pytest.raises(InputError, match="no inverse"):
        load_table(written(tmp_path / "a.fcs", matrix=np.ones((3, 3))))
    path = written(tmp_path / "a.fcs")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="check that it is complete"):
        load_table(path)
