import pytest

from starfold.base.errors import InputError
from starfold.record.study import Study, StudyTable, read_study, write_study

STUDY = Study("T", "How.", "run", [StudyTable("t", ["a", "b"], [["x", 1], [0.5, None]])], {}, {})


def test_a_study_is_read_as_it_was_written(tmp_path):
    write_study(STUDY, tmp_path / "studies/t.json")
    assert read_study(tmp_path / "studies/t.json") == STUDY


@pytest.mark.parametrize("damage", [lambda s: s[:40], lambda s: s.replace('"b"', '"b", "c"')])
def test_a_damaged_study_is_named(tmp_path, damage):
    path = tmp_path / "t.json"
    write_study(STUDY, path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=r"t\.json.*record it again"):
        read_study(path)
