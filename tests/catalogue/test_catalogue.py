import math
import re
from typing import get_args

import numpy as np
import pytest

import starfold
from starfold.base.config import Config, CopyFamily
from starfold.borders.parameters import PARAMETERS
from starfold.catalogue import examples
from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.flags import FLAGS, raised_flags
from starfold.catalogue.metrics import METRICS, by_section, lookup
from starfold.catalogue.rules import holds
from starfold.describe.covariates import covariate
from starfold.stability.refits import grade

LIBRARIES = {"numpy", "scipy", "sklearn"}
BANDED = [metric for metric in METRICS.values() if metric.bands]


@pytest.mark.parametrize("metric", BANDED, ids=lambda metric: metric.key)
def test_every_value_lies_in_exactly_one_band(metric):
    level = {"calibration.alpha": 0.05}
    for value in np.arange(-100, 101) / 100:
        holding = [b for b in metric.bands if holds(b.rule, level, value)]
        assert holding == [metric.band(value)]
    assert metric.band(None) is None
    assert metric.band(math.nan) is None
    assert metric.band(1 if metric.better == "higher" else 0).level == "strong"


@pytest.mark.parametrize(
    ("key", "value", "name"),
    [
        ("search.score", 0.7, "middling"),
        ("search.score", 0.4, "middling"),
        ("search.gap", 0.099, "weak"),
        ("refits.own_support", 0.9, "strong"),
        ("refits.unresolved_mass", 0.5, "middling"),
        ("refits.recurrence_min", 0.6, "doubtful"),
        ("refits.recurrence_min", 0.75, "stable"),
        ("refits.recurrence_min", 0.85, "highly stable"),
        ("calibration.gaussian_copula.p", 1 / 20, "strong"),
    ],
)
def test_a_mark_belongs_to_the_stated_band(key, value, name):
    assert lookup(key).band(value).name == name


def test_p_is_held_to_the_runs_own_alpha():
    metrics = {"calibration.p": 0.04, "calibration.alpha": 0.01}
    assert lookup("calibration.p").band(0.04, metrics).name == "weak"


@pytest.mark.parametrize(
    ("name", "raising", "quiet"),
    [
        ("no_groups", {"groups.count": 0}, {"groups.count": 1}),
        ("null_not_run", {"calibration.enabled": 0}, {"calibration.enabled": 1}),
        (
            "no_structure_supported",
            {"levels.coarsest": 1, "calibration.enabled": 1},
            {"levels.coarsest": 2, "calibration.p": 0.5},
        ),
        ("groups_follow_covariate", {"covariates.strongest": 0.51}, {"covariates.strongest": 0.5}),
        ("high_unresolved_mass", {"refits.unresolved_mass": 0.51}, {"refits.unresolved_mass": 0.5}),
        ("count_unstable", {"refits.same_count_share": 0.49}, {"refits.same_count_share": 0.5}),
        (
            "consensus_disagrees",
            {"consensus.agreement": 0.49, "groups.count": 2},
            {"consensus.agreement": 0.5},
        ),
        ("consensus_subsampled", {"consensus.subsampled": 1}, {"consensus.subsampled": 0}),
        ("refit_failures", {"refits.failures": 1}, {"refits.failures": 0}),
        ("search_trial_failures", {"search.failures": 2}, {"search.failures": 0}),
        ("rows_rejected_nonfinite", {"table.rows_nonfinite": 1}, {"table.rows_nonfinite": 0}),
        ("selected_is_default", {"search.chosen_trial": 0}, {"search.chosen_trial": 1}),
        (
            "default_within_noise",
            {"search.chosen_trial": 4, "search.lead_over_default": 2},
            {"search.chosen_trial": 4, "search.lead_over_default": -3},
        ),
        ("search_stopped_early", {"search.stopped_early": 1}, {"search.stopped_early": 0}),
        (
            "search_budget_exhausted",
            {"search.budget_exhausted": 1, "search.trials": 48},
            {"search.trials": Config().most_trials},
        ),
    ],
)
def test_a_flag_is_raised_by_its_condition_alone(name, raising, quiet):
    assert raised_flags(raising) == [name]
    assert raised_flags(raising | quiet) == []


def test_the_formula_of_a_borders_p_holds_the_tests_own_parameters():
    formula = lookup("borders.p").formula
    assert f"= {PARAMETERS.valley_folds} T" in formula
    assert f"/ {1 - 2 * PARAMETERS.side_share:g}" in formula
    assert f"q(1) / {PARAMETERS.side_share}" in formula


def test_halves_of_one_cloud_reach_the_weak_band_of_a_borders_p():
    cloud = np.random.default_rng(0).normal(size=(300, 2))
    config = Config(calibrate=False)
    metrics = starfold.audit(cloud, (cloud[:, 0] > 0) * 1, config, n_jobs=1).metrics
    assert lookup("borders.p").band(metrics["borders.p"], metrics).name == "weak"


def test_undefined_metrics_raise_no_flag():
    assert raised_flags(dict.fromkeys(METRICS)) == []


def test_a_flag_prints_the_threshold_that_it_applies():
    assert FLAGS["high_unresolved_mass"].rule == "refits.unresolved_mass > 0.5"
    clauses = [each.split() for flag in FLAGS.values() for each in flag.rule.split(" and ")]
    assert {key for key, _, _ in clauses} <= METRICS.keys()


def test_every_metric_has_one_section_and_every_family_an_entry():
    placed = [metric.key for metrics in by_section().values() for metric in metrics]
    assert sorted(placed) == sorted(METRICS)
    assert set(FAMILIES) == set(get_args(CopyFamily))


def run_example(example, capsys):
    names = {}
    exec(example.code, names)
    return names, capsys.readouterr().out


def test_worked_examples_use_only_public_names():
    for metric in (metric for section in by_section().values() for metric in section):
        code = metric.example.code if metric.example else ""
        imported = set(re.findall(r"^(?:from|import) ([\w.]+)", code, re.MULTILINE))
        assert {name.split(".")[0] for name in imported - {"starfold"}} <= LIBRARIES, metric.key
        assert set(re.findall(r"starfold\.(\w+)", code)) <= set(starfold.__all__), metric.key


def test_worked_examples_agree_with_the_code_that_they_explain(capsys):
    names, shown = run_example(examples.SUPPORT, capsys)
    graded = grade(names["refits"], names["labels"])
    assert str(graded.own_support[:-1].round(2)) in shown
    assert str(graded.unresolved.round(2)) in shown
    shown = run_example(examples.RECURRENCE, capsys)[1]
    assert all(str(matches.round(2)) in shown for matches in graded.jaccard.T)
    strength = covariate("t", np.arange(12.0), np.repeat([0, 1], 6)).strength
    assert f"temperature: {strength:.2f}" in run_example(examples.COVARIATE, capsys)[1]
