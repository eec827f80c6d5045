import numpy as np
import pytest

from starfold.base.errors import InputError
from starfold.run.folder import JOURNAL, claim

OUTCOME = {
    "labels": np.arange(6, dtype=np.int32).reshape(2, 3).T,
    "score": np.array(0.1),
    "failed": np.array(False),
    "nothing": np.empty((0, 2), np.float32),
}


@pytest.fixture
def unfinished(tmp_path):
    with claim(tmp_path, "abc", {"numpy": "2"}) as journal:
        journal["search-0"] = OUTCOME
    return tmp_path


def test_a_journal_gives_back_the_same_writable_arrays(unfinished):
    with claim(unfinished, "abc", {"numpy": "2"}) as journal:
        assert list(journal) == ["search-0"]
        assert "search-1" not in journal
        for name, array in journal["search-0"].items():
            np.testing.assert_array_equal(array, OUTCOME[name], strict=True)
            assert array.flags.writeable and array.flags.aligned


@pytest.mark.parametrize(
    ("fingerprint", "version", "cause"), [("xyz", "2", "seed"), ("abc", "3", "library versions")]
)
def test_another_unfinished_run_is_refused_and_kept(unfinished, fingerprint, version, cause):
    with pytest.raises(InputError, match=cause), claim(unfinished, fingerprint, {"numpy": version}):
        pass
    with claim(unfinished, "abc", {"numpy": "2"}) as journal:
        assert len(journal) == 1


def test_a_folder_in_use_is_refused(tmp_path):
    with claim(tmp_path, "abc", {}) as journal:
        with pytest.raises(InputError, match="another command"), claim(tmp_path, "abc", {}):
            pass
        journal["search-0"] = OUTCOME
        assert len(journal) == 1


def test_a_run_that_fitted_nothing_leaves_its_folder_free(tmp_path):
    with claim(tmp_path, "abc", {}):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_journal_is_named(tmp_path):
    (tmp_path / JOURNAL).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="damaged"), claim(tmp_path, "abc", {}):
        pass
