import numpy as np
import pandas as pd
import pytest

from starfold.tables.load import load_table
from starfold.tables.options import TableOptions


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(80, 3)).round(6)
    return pd.DataFrame(values, columns=["fe_h", "mg_fe", "age"])


@pytest.fixture
def load_csv(tmp_path):
    """Load a DataFrame or a text by way of a CSV file."""

    def load(content, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "table.csv").write_bytes(text.encode())
        return load_table(tmp_path / "table.csv", TableOptions(**options))

    return load


@pytest.fixture
def roles():
    return lambda table: {column.name: column.role for column in table.summary.columns}
