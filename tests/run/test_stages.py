from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, qmc
from sklearn.cluster import KMeans

import starfold
from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher
from starfold.indices.external import adjusted_rand
from starfold.methods.contract import Clustering
from starfold.methods.search import space
from starfold.methods.search.method import UmapHdbscan
from starfold.points.nulls import null_sample
from starfold.points.sample import Sample
from starfold.run.pipeline import run_table
from starfold.stability import calibration
from starfold.stability.calibration import calibrate, summarise
from starfold.tables.load import table_from_memory

QUICK = Config(n_trials=9, n_refits=4, calibrate=False)


def blobs(sizes, apart=12, columns=3):
    planted = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(planted), columns))
    return noise + apart * np.eye(len(sizes), columns)[planted], planted


def run(values, config=QUICK, **changes):
    return starfold.recover(values, replace(config, **changes))


@pytest.mark.parametrize(("reached", "p"), [(0, 0.05), (1, 0.10), (19, 1.0)])
def test_p_counts_the_table_as_one_more_draw(reached, p):
    test = summarise("gaussian_copula", "panel", 0.5, [0.5] * reached + [0.1] * (19 - reached), 19)
    assert (test.p, test.exceedances, test.at_floor) == (p, reached, reached == 0)
    assert test.interval == pytest.approx(tuple(binomtest(reached, 19).proportion_ci()), abs=1e-6)


@pytest.mark.parametrize("procedure", ["panel", "design"])
def test_a_copy_put_in_the_tables_place_gets_the_statistic_that_it_had_as_a_copy(
    procedure, monkeypatch
):
    """The test is fair only if every stage treats the table and its copies alike."""
    config = Config(n_trials=3, n_null_max=3, alpha=0.25, null_families=["unimodal_copula"])
    config = replace(config, null_procedure=procedure)
    tables = [blobs((60, 60), apart)[0] for apart in (12, 9, 6, 3)]
    rows = np.random.default_rng(0).permutation(120)

    def statistics(table, *copies):
        def copy(sample, which):
            if which and which.name.startswith("calibration"):
                return Sample(copies[int(which.name[-1])][rows], np.arange(120), config, 0)
            return null_sample(sample, which)

        monkeypatch.setattr(calibration, "null_sample", copy)
        monkeypatch.setattr(Sample, "named", lambda sample, *_: sample)  # common seeds
        sample = Sample(table[rows], np.arange(120), config, 0)
        with Dispatcher(2) as dispatcher:
            found = UmapHdbscan().tune(sample, dispatcher)
            (test,) = calibrate(sample, dispatcher, found, found.labels)
        return [test.statistic, *test.copy_statistics]

    first, second, *rest = statistics(*tables)
    assert first != second
    assert statistics(tables[1], tables[0], *tables[2:]) == pytest.approx([second, first, *rest])


def test_a_new_method_needs_only_the_contract():
    class Halves:
        n_neighbors = n_partitions = 1

        def tune(self, sample, dispatcher):
            return Clustering(self.fit(sample, sample.geometry(), 0)[0], self)

        def fit(self, sample, geometry, seed):
            first = geometry.points[:, 0]
            return (first > (first.min() + first.max()) / 2).astype(np.int32)[None]

    table = table_from_memory(blobs((80, 60))[0])
    record = run_table(table, Config(n_refits=4), 0, method=Halves()).record
    assert record.verdict == "groups_supported"
    assert [(group.size, group.recurrence) for group in record.groups] == [(60, 1), (80, 1)]


def test_the_design_is_scipys_sobol_sequence_shifted():
    design = space.sobol_design(np.random.default_rng(0))
    cells = (np.array([list(point.values()) for point in design]) * 16).astype(int)
    expected = (qmc.Sobol(len(space.AXES), scramble=False).random(16) * 16).astype(int)
    assert set(map(tuple, cells ^ cells[0])) == set(map(tuple, expected))


def test_a_clusterer_that_fails_on_copies_is_refused():
    values = blobs((60, 60))[0]
    own_rows = set(map(tuple, values))

    class Fussy(KMeans):
        def fit_predict(self, rows):
            if tuple(rows[0]) not in own_rows:
                raise ValueError("unknown row")
            return super().fit_predict(rows)

    with pytest.raises(InputError, match="would favour the table"):
        starfold.validate(values, Fussy(2), Config(n_refits=2))


@pytest.mark.parametrize("sizes", [(139, 100), (900, 100), (25, 20, 18)])
def test_blobs_are_found_whole_largest_first(sizes):
    values, planted = blobs(sizes)
    evidence = run(values, Config(n_refits=4))
    assert evidence.verdict == "groups_supported"
    assert np.array_equal(evidence.labels, planted)


def test_the_search_starts_from_the_libraries_defaults_and_ends_within_its_budget():
    evidence = run(blobs((80, 60))[0], n_trials=None, choice="gap")
    trials = evidence.record.search.trials
    assert trials[0].setting == space.DEFAULT
    assert 33 <= len(trials) <= 48
    assert all(trial.state == "complete" for trial in trials[:17])
    assert evidence.metrics["search.stopped_early"] == (len(trials) < 48)


def test_the_published_choice_is_the_largest_fresh_gap():
    candidates = run(blobs((80, 60, 40))[0], choice="gap").record.search.candidates
    assert len(candidates) in (3, 4)
    assert max(candidates, key=lambda each: each.score - each.copy_score).chosen
    assert sum(each.chosen for each in candidates) == 1


@pytest.mark.parametrize("changes", [{"gap_family": None}, {"n_null_rescore": 0}])
def test_without_copies_the_score_ranks_the_settings(changes):
    evidence = run(blobs((80, 60))[0], **changes)
    assert evidence.metrics["search.gap"] is None
    assert all(trial.copy_score is None for trial in evidence.record.search.trials)
    assert evidence.metrics["groups.count"] == 2


@pytest.mark.parametrize("procedure", ["design", "full_search"])
def test_a_published_procedure_supports_blobs_and_stops_early_on_a_cloud(procedure):
    options = {"calibrate": True, "null_procedure": procedure, "n_trials": 18}
    corners = blobs((50,) * 6, columns=6)[0] @ np.linalg.qr(np.vander(range(6)))[0]
    (test,) = run(corners, **options, null_families=("independent_marginals",)).record.calibration
    assert (test.procedure, test.p) == (procedure, 0.05)
    cloud = np.random.default_rng(1).normal(size=(140, 4))
    (test,) = run(
        cloud, **options, null_families=("gaussian_copula",), n_null_max=199
    ).record.calibration
    assert (test.stopped_early, test.exceedances) == (True, 3)
    assert test.copy_statistics[-1] >= test.statistic


def test_a_replayed_search_records_the_rows_that_it_searched(monkeypatch):
    monkeypatch.setattr("starfold.base.config._LAYOUT_ROWS", 100)
    options = {"null_procedure": "design", "n_trials": 2, "n_null_max": 1}
    metrics = run(blobs((80, 60))[0], calibrate=True, **options).metrics
    assert metrics["calibration.rows"] == metrics["search.rows"] == 100
    assert metrics["calibration.sampled"]


def test_only_the_single_peaked_copies_see_groups_that_part_along_one_column():
    values = np.random.default_rng(0).normal(size=(1000, 5))
    values[::2, 0] += 6
    evidence = run(values, calibrate=True)
    assert evidence.verdict == "groups_supported"
    assert evidence.metrics["calibration.gaussian_copula.p"] > 0.05


def test_many_groups_that_do_not_all_reproduce_are_supported(registry_table):
    evidence = run(registry_table("coil20").values, calibrate=True)
    assert evidence.verdict == "groups_supported"


def test_a_cloud_is_not_supported_and_still_gets_its_p_values():
    evidence = run(np.random.default_rng(0).normal(size=(400, 6)), calibrate=True)
    assert evidence.verdict == "not_supported"
    assert all(test.p > 0.05 for test in evidence.record.calibration)


def test_a_sampled_search_scales_its_sizes_and_labels_every_row():
    values, planted = blobs((1500, 1000, 500))
    evidence = run(values, sample_rows=300, choice="gap")
    chosen = next(each for each in evidence.record.search.candidates if each.chosen)
    assert evidence.record.search.setting.min_cluster_size == round(
        chosen.setting.min_cluster_size * 10
    )
    assert (evidence.metrics["search.rows"], evidence.metrics["search.sampled"]) == (300, 1)
    assert adjusted_rand(evidence.labels + 1, planted) > 0.99


def test_a_target_size_cuts_that_finely():
    evidence = run(blobs((500, 400))[0], target_group_size=60)
    assert evidence.record.search.setting.selection_method == "leaf"
    assert 30 <= np.median(np.bincount(evidence.labels + 1)[1:]) <= 120


def test_fits_that_raise_are_counted_and_do_not_end_the_run(monkeypatch):
    def cuts(*_):
        raise ValueError("no tree")

    monkeypatch.setattr(space.Sweep, "fit", cuts)
    evidence = run(blobs((80, 60))[0])
    assert (evidence.metrics["search.failures"], evidence.metrics["refits.failures"]) == (9, 4)
    assert evidence.metrics["refits.unresolved_mass"] == 1


def test_the_reference_engine_finds_the_same_blobs():
    values, planted = blobs((60, 40))
    config = replace(QUICK, engine="umap-learn", n_trials=2, n_refits=2, gap_family=None)
    assert adjusted_rand(starfold.recover(values, config, n_jobs=1).labels + 1, planted) == 1


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"engine": "cuml"}, "give 'fast' or 'umap-learn'"),
        ({"n_refit": 3}, "nearest are 'n_refits"),
        ({"n_refits": 1}, "at least 2"),
        ({"alpha": 1}, "between 0 and 1"),
        ({"null_families": ["normal"]}, "a list of 'unimodal_copula' or"),
    ],
)
def test_a_bad_option_is_named_with_its_remedy(values, message):
    with pytest.raises(InputError, match=message):
        Config.from_mapping(values)
