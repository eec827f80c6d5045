"""The manual's commands, run as they are written."""

import json
from pathlib import Path

import pytest
from sklearn import datasets

DOCS = Path(__file__).parents[2] / "docs"


def test_the_python_page(follow, monkeypatch):
    X, y = datasets.load_digits(n_class=3, return_X_y=True)
    monkeypatch.setattr(datasets, "load_digits", lambda **_: (X[:150], y[:150]))
    assert len(follow(DOCS / "python.md")["result"].labels) == 150


@pytest.mark.parametrize("name", ["digits", "apogee"])
def test_notebooks_store_no_output(name):
    cells = json.loads((DOCS / f"notebooks/{name}.ipynb").read_bytes())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert code
    assert not any(cell["outputs"] or cell["execution_count"] for cell in code)
