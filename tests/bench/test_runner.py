from pathlib import Path

import pytest

from starfold.base.errors import InputError
from starfold.bench.suite import read_suite
from starfold.record.store import read_run

SUITE = Path("bench/suite.toml")


def test_accepting_adds_one_line(baseline, stated_suite):
    assert SUITE.read_text().replace(f'baseline = "{baseline.name}"\n', "") == stated_suite


def test_a_new_run_leaves_the_baseline_and_the_suite_alone(baseline, starfold):
    before = {path: path.read_bytes() for path in [SUITE, *baseline.iterdir()]}
    assert starfold("bench").exit_code == 0
    suite = read_suite()
    assert len(suite.runs(suite.cases["stars"])) == 2
    assert {path: path.read_bytes() for path in before} == before


def test_a_record_holds_no_id_or_local_path(baseline, starfold):
    SUITE.write_text(SUITE.read_text().replace("data/", f"{Path.cwd().as_posix()}/data/"))
    folder = Path(starfold("bench", "stars").stdout.split()[-1])
    assert {path.name for path in folder.iterdir()} == {"record.json", "arrays.npz", "case.json"}
    text = "".join(path.read_text() for path in folder.glob("*.json"))
    assert "star-" not in text
    assert Path.cwd().parent.name not in text
    run = read_run(folder)
    assert run.record.provenance.command == "starfold bench stars"
    assert (run.record.seed, run.record.config.n_trials) == (1, 3)
    assert {name for name in run.arrays if not name.startswith("figure.")} == {"labels", "levels"}


def test_a_missing_table_names_its_case_and_records_nothing(baseline, starfold):
    Path("data/stars.csv").unlink()
    with pytest.raises(InputError, match=r"case 'stars': data/stars\.csv"):
        starfold("bench", "--accept")
    assert list(baseline.parent.iterdir()) == [baseline]
