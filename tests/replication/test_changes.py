"""Shares and shifts, against SciPy's tests."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import starfold
from starfold.replication.design import Design


def test_a_share_has_fishers_p_and_an_interval(first, blobs):
    again = starfold.replicate(first, blobs(1, (230, 200, 170)))
    for group in again.groups.itertuples():
        before, after = round(600 * group.share_before), group.size
        table = [[before, 600 - before], [after, 600 - after]]
        tail = min(stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
        assert group.p_share == pytest.approx(min(12 * tail, 1), rel=0.01)
    assert (again.groups.p_share <= 0.05).tolist() == [True, False, True]
    assert 0.05 < again.groups.change_low[2] < 70 / 600 < again.groups.change_high[2] < 0.18


def test_a_shift_in_a_column_that_is_no_feature_has_mann_and_whitneys_p(first, blobs):
    old, new = blobs(0), blobs(1)
    new.loc[new.kind == 1, "dose"] *= 2
    shifts = starfold.replicate(first, new).shifts
    [found] = shifts[shifts.p <= 0.05].itertuples()
    assert (found.group, found.column, len(shifts)) == (1, "dose", 18) and found.effect > 0.4
    before, after = (frame.dose[frame.kind == 1] for frame in (old, new))
    assert (found.before, found.after) == pytest.approx((before.median(), after.median()))
    expected = stats.mannwhitneyu(before, after, use_continuity=False).pvalue
    assert found.p == pytest.approx(2 * 18 * expected, rel=0.01)


@pytest.mark.parametrize(("cells", "rows"), [(3000, None), (1500, 300)])
def test_features_that_the_map_lacks_are_compared(audited, blobs, monkeypatch, cells, rows):
    monkeypatch.setattr("starfold.record.figure_data._KEPT_CELLS", 1800)
    monkeypatch.setattr("starfold.record.replication.KEPT_CELLS", cells)
    result, second = audited(blobs(0)), blobs(1, moved=[0, 0, 0, 0, 1.2])
    again = starfold.replicate(result, second)
    assert again.record.rose == ["x4"] and len(again.shifts) == 18
    assert again.record.rows_kept == rows and not again.record.columns_left_out
    shuffled = starfold.replicate(audited(blobs(0).sample(frac=1, random_state=0)), second)
    assert shuffled.shifts.equals(again.shifts)


def test_other_columns_are_compared_however_many(first, blobs):
    more = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 120))).add_prefix("m")
    more.loc[1::2, "m119"] += 2
    table = blobs(1).join(more)
    assert starfold.replicate(first, table, by=np.arange(600) % 2).record.rose == ["m119"]
    again = starfold.replicate(first, table)
    assert again.record.columns_left_out == [*more]
    assert "120 columns were not compared" in " ".join(repr(again).split())


def test_a_few_rare_values_on_the_smaller_side_are_no_shift(audited, blobs):
    old, new = blobs(0, (3000, 100)), blobs(1, (12, 100))
    old["dose"], new["dose"] = (
        np.where(old.index < 30, old.dose, 0),
        np.where(new.index < 2, 1.5, 0),
    )
    new.loc[20:60, "dose"] = np.nan
    new.loc[70:, "dose"] = old.loc[3050:, "dose"] = 0.5
    assert stats.mannwhitneyu(old.dose[:3000], new.dose[:12]).pvalue < 1e-6
    assert starfold.replicate(audited(old), new).shifts.query("group == 0").p.min() > 0.05


def test_old_rows_are_labelled_as_new_ones_are():
    """Labels that the neighbours' vote would not give must not read as a change."""
    rng = np.random.default_rng(0)
    X, second = rng.normal(size=(2, 3000, 3))
    labels = (X[:, 0] > 0) & (rng.random(3000) < 0.7)
    result = starfold.audit(X, labels, starfold.Config(calibrate=False))
    together = starfold.replicate(result, np.r_[X, second], by=np.repeat([0, 1], 3000))
    for again in (starfold.replicate(result, second), together):
        assert again.groups.p_share.min() > 0.05 and again.shifts.p.min() > 0.05
    assert np.array_equal(together.labels[:3000], result.labels)


@pytest.mark.parametrize(("paired", "units"), [(True, 7), (False, 9), (True, 14), (False, 18)])
def test_the_permutations_are_scipys(paired, units):
    side = np.tile([0, 1], units) if paired else np.arange(units) % 2
    names = np.arange(len(side)) // (2 if paired else 1)
    values = np.random.default_rng(0).normal(size=(len(side), 3)) + np.outer(side, [1.5, 0.7, 0])
    means = np.full((2, units, 3), np.nan)
    means[side, names] = values
    test = stats.ttest_rel if paired else stats.ttest_ind
    samples = [np.flatnonzero(side == each) for each in (0, 1)]

    def largest(a, b, axis):
        return np.abs(test(values[a], values[b], axis=-2).statistic).max(axis=-1)

    kind = "samples" if paired else "independent"
    null = stats.permutation_test(samples, largest, permutation_type=kind, rng=0).null_distribution
    observed = np.abs(test(*(values[each] for each in samples)).statistic)
    expected = (null >= observed[:, None] - 1e-9).mean(axis=1)
    found = Design.of(side, names.astype(str).astype(object)).permutation_p(means)
    assert found == pytest.approx(expected, abs=1e-9 if units < 10 else 0.02)


@pytest.mark.parametrize(("patients", "paired"), [(8, True), (16, False)])
def test_units_show_a_real_effect_and_no_other(first, trial, patients, paired):
    table = trial(patients, 8, paired)
    again = starfold.replicate(first, table, by="arm", unit="patient")
    assert again.record.comparison.sides == ["placebo", "drug"]
    assert again.record.comparison.paired == paired
    found = again.shifts[again.shifts.p <= 0.05]
    assert found[["group", "column"]].to_numpy().tolist() == [[1, "dose"]]


def test_patients_pass_for_an_effect_only_without_the_unit_and_that_is_said(first, trial):
    table = trial(8, 1, paired=False)
    by_rows = starfold.replicate(first, table, by="arm")
    assert by_rows.shifts.p.min() < 1e-6 and "No unit was given" in repr(by_rows)
    assert starfold.replicate(first, table, by="arm", unit="patient").shifts.p.min() > 0.05


def test_four_pairs_prove_nothing_and_still_show_their_lead(first, trial):
    again = starfold.replicate(first, trial(4, 8), by="arm", unit="patient")
    assert again.shifts.p.min() == again.record.comparison.least_p == 0.125
    said = " ".join(repr(again).split())
    assert "no p can fall below 0.125" in said and "dose rose in group 1 (high x1) in all 4" in said


def test_shares_and_shifts_divide_alpha_and_six_pairs_still_show_a_shift(first, trial):
    table = trial(6, 30).query("arm == 'placebo' or kind != 0 or index % 2 == 0")
    again = starfold.replicate(first, table, by="arm", unit="patient")
    assert (again.shifts.p.min(), again.groups.p_share.min()) == (0.0312, 0.0625)
    assert "too few to prove that a share moved" in " ".join(repr(again).split())


def test_patients_whom_the_run_never_saw_move_no_share(blobs):
    rng = np.random.default_rng(0)
    table = pd.concat(
        blobs(rng, (40, 30, 20), np.r_[0, 0, 0, rng.normal(0, 8, 2)]).assign(patient=f"P{at}")
        for at in range(24)
    )
    config, old = starfold.Config(calibrate=False, scaling="none"), table[:1080]
    result = starfold.audit(old, "kind", config, exclude=["dose"])
    again = starfold.replicate(result, table[1080:], unit="patient")
    assert again.record.rows_unlike > 300 and again.groups.p_share.min() > 0.05


def test_the_interval_of_units_is_students(first, trial):
    table = trial(8, 1).sample(frac=0.6, random_state=0)
    again = starfold.replicate(first, table, by="arm", unit="patient")
    shares = table.assign(own=table.kind == 0).pivot_table("own", "patient", "arm")
    expected = stats.ttest_rel(shares.drug, shares.placebo).confidence_interval()
    assert again.groups.loc[0, ["change_low", "change_high"]].tolist() == pytest.approx(
        expected, abs=1e-4
    )


def test_a_unit_that_lacks_a_side_takes_no_part(first, trial):
    table = trial(7, 8).query("patient != 'P0' or arm == 'drug'")
    compared = starfold.replicate(first, table, by="arm", unit="patient").record.comparison
    assert (compared.units, compared.unused_units, compared.paired) == ([6, 6], 1, True)


def test_units_are_paired_across_the_two_samples(audited, trial):
    table = trial(8, 8)
    result = audited(table[table.arm == "placebo"])
    again = starfold.replicate(result, table[table.arm == "drug"], unit="patient")
    assert again.record.comparison.paired
    assert again.shifts.query("p <= 0.05").column.tolist() == ["dose"]


@pytest.mark.parametrize(("carriers", "expected"), [(1, (0, 1)), (8, (1, 0))])
def test_one_patients_own_cluster_is_no_new_group(audited, trial, blobs, carriers, expected):
    table, extra = trial(8, 1), blobs(1, (0, 0, 0, 160))
    extra = extra.assign(arm="drug", patient=[f"P{row % carriers}" for row in range(160)])
    result = audited(table[table.arm == "placebo"])
    found = starfold.replicate(result, pd.concat([table, extra]), by="arm", unit="patient").record
    assert (len(found.new_groups), found.unproven_groups) == expected


def test_the_reference_is_the_one_given_or_fitted_or_a_control_or_the_lower(first, blobs):
    def sides(table, values, **options):
        by = np.repeat(values, len(table) // 2)
        return starfold.replicate(first, table, by=by, **options).record.comparison.sides

    assert sides(blobs(1), [10, 2]) == ["2", "10"]
    assert sides(blobs(1), ["after", "before"]) == ["before", "after"]
    assert sides(pd.concat([blobs(0), blobs(1)]), ["z", "control"]) == ["z", "control"]
    assert sides(blobs(1), [10, 2], reference=10) == ["10", "2"]
