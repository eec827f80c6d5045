"""Cases with answers from outside tools, in the folder that STARFOLD_PARTITION_CASES names."""

import json
import os
from pathlib import Path

import pytest

SETTING = os.environ.get("STARFOLD_PARTITION_CASES")
FOLDER = Path(SETTING or ".").resolve()
CASES = json.loads((FOLDER / "cases.json").read_text()) if SETTING else [{"name": "none"}]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, command, monkeypatch, require):
    require(SETTING, "set STARFOLD_PARTITION_CASES to a folder of cases")
    monkeypatch.chdir(FOLDER)
    outcome = command(case["args"], Path(case["stdin"]).read_bytes() if "stdin" in case else None)

    assert outcome.code == case.get("exit_code", 0), outcome.stderr
    if "error" in case:
        assert outcome.stdout == ""
        assert outcome.stderr
        assert case.get("stderr_mentions", "") in outcome.stderr
        return
    header, *rows = (line.split("\t") for line in Path(case["expected"]).read_text().splitlines())
    assert list(outcome.rows[0]) == header
    for found, row in zip(outcome.rows, rows, strict=True):
        for column, cell in zip(header, row, strict=True):
            if column == "Group" or cell == "NA":
                assert found[column] == cell
            else:
                error = abs(float(found[column]) - float(cell))
                assert error <= 1.5e-6 + 1e-6 * abs(float(cell)), (row[0], column)
